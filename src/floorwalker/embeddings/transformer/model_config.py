"""A model's pooling and prefixes, from the configuration files of Sentence Transformers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from floorwalker.arrays import Array
from floorwalker.embeddings.transformer.model_loader import ModelFiles

# From [texts, tokens, dimensions] to [texts, dimensions]. Vectors are normalized later, so their scale is irrelevant.
_POOLING_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda states: states.mean(axis=1),
    "mean_sqrt_len": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
    "max": lambda states: states.max(axis=1),
}


class ModelConfig(NamedTuple):
    pool_states: Callable[[Array], Array]
    query_prefix: str
    document_prefix: str


def load_model_config(files: ModelFiles) -> ModelConfig:
    """Return the configuration in `files`: by default mean pooling and no prefix. Raise ValueError for a bad one."""
    pooling, prompt_config = _read_json(files.pooling_config), _read_json(files.prompt_config)
    flags = [
        name.removeprefix("pooling_mode_") for name, value in pooling.items() if value is True and "_mode_" in name
    ]
    mode = str(pooling.get("pooling_mode") or "+".join(flags) or "mean").removesuffix("_tokens").removesuffix("_token")
    if mode not in _POOLING_FUNCTIONS:
        raise ValueError(f"its pooling mode is {mode!r}; expected one of {', '.join(_POOLING_FUNCTIONS)}")
    prompts = msgspec.convert(prompt_config.get("prompts", {}), dict[str, str | None])
    default = prompts.get(str(prompt_config.get("default_prompt_name"))) or ""
    document_prefix = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), default)
    return ModelConfig(_POOLING_FUNCTIONS[mode], prompts.get("query") or default, document_prefix)


def _read_json(path: Path | None) -> dict[str, Any]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Any]) if path else {}
