"""Finds a sentence-embedding model's files, in a directory or on the Hugging Face hub."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from floorwalker.errors import FloorwalkerError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZERS = ("tokenizer.json",)
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING_CONFIG, _PROMPT_CONFIG = "1_Pooling/config.json", "config_sentence_transformers.json"


class ModelFiles(NamedTuple):
    tokenizer: Path
    graph: Path
    # The files in which Sentence Transformers records these, if the model has them:
    pooling_config: Path | None
    prompt_config: Path | None


def find_model_files(model: str) -> ModelFiles:
    """Return the files of `model`. One that has been downloaded is used as it is, with no request to the hub."""
    if not (Path(model).is_dir() or (_find_local_file(model, _TOKENIZERS) and _find_local_file(model, _GRAPHS))):
        _download_model(model)
    tokenizer, graph = _find_local_file(model, _TOKENIZERS), _find_local_file(model, _GRAPHS)
    if not (tokenizer and graph):
        raise FloorwalkerError(
            f"The embedding model {model} has no {' or '.join(_GRAPHS if tokenizer else _TOKENIZERS)}."
        )
    return ModelFiles(
        tokenizer, graph, *(_find_local_file(model, [name]) for name in (_POOLING_CONFIG, _PROMPT_CONFIG))
    )


def _find_local_file(model: str, names: Sequence[str]) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if Path(model).is_dir():
        return next((path for name in names if (path := Path(model, name)).is_file()), None)
    with suppress(ValueError):  # it is not a hub name
        return next(
            (Path(file) for name in names if isinstance(file := try_to_load_from_cache(model, name), str)), None
        )
    return None


def _download_model(model: str) -> None:
    """The graph comes last, so that an interrupted download starts again."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, RemoteEntryNotFoundError

    try:
        for name in (*_TOKENIZERS, _POOLING_CONFIG, _PROMPT_CONFIG, *_GRAPHS):
            # A mirror may refuse a file that the model lacks, which is then reported as a connection error.
            with suppress(
                EntryNotFoundError if name in (_POOLING_CONFIG, _PROMPT_CONFIG) else RemoteEntryNotFoundError
            ):
                hf_hub_download(model, name)
                if name in _GRAPHS:
                    return
    except (OSError, ValueError) as error:
        raise FloorwalkerError(
            f"The embedding model {model} is not a directory, and could not be downloaded ({type(error).__name__})."
        ) from error
