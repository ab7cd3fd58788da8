"""Trains every model that ships, in place. Run it in the root of a clone, with the `train` extra installed."""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from pkgutil import resolve_name

from floorwalker.locales import DEFAULT_LANGUAGE, LANGUAGES
from floorwalker.optional_dependencies import require_extra

# In order: each stage is trained on what those before it output.
_DEFAULT_STAGES = ("embeddings", "languages", "types", "needs", "parser", "answers", "weights", "reranker")
_FUNCTIONS = {
    "embeddings": "models.embedding_training:train_embeddings",
    "languages": "models.native_embeddings:train_native_embeddings",
    "types": "models.type_training:train_types",
    "needs": "needs.trainer:train_need_model",
    "weights": "models.weight_training:train_weights",
    "reranker": "models.reranker_training:train_reranker",
    "transfer": "models.reranker_training:measure_transfer",
}


def main() -> None:
    parser = ArgumentParser(prog="python -m floorwalker.training", description=__doc__)
    parser.add_argument("data_directory", type=Path, help="has catalogs/, judged/, language/ and shoppers/")
    parser.add_argument("stages", nargs="*", choices=[*_DEFAULT_STAGES, "transfer"], help="default: all but transfer")
    options = parser.parse_args()
    if missing := [path for path in (options.data_directory / "judged", Path("cards")) if not path.is_dir()]:
        parser.error(f"{missing[0]} is not a directory; see docs/training.md")
    require_extra("train", "torch", "scipy")
    if len(options.stages) == 1 and (function := _FUNCTIONS.get(options.stages[0])):
        metrics = resolve_name(f"floorwalker.training.{function}")(options.data_directory)
        print(*(f"{name} {value:.4g}" for name, value in metrics.items()), sep="\n")
        return
    own_commands = {
        "parser": ["floorwalker.training.parser", "--data", options.data_directory],
        "answers": ["floorwalker.training.answers", "training_data/en/answers"],
    }
    for stage in options.stages or _DEFAULT_STAGES:  # a process each, because loaded models are cached
        print(f"Training: {stage}", flush=True)
        arguments = own_commands.get(stage, ["floorwalker.training", options.data_directory, stage])
        subprocess.run([sys.executable, "-m", *arguments], check=True)
        for language in LANGUAGES if stage == "parser" else ():
            if language != DEFAULT_LANGUAGE:  # these start from the English parser
                subprocess.run([sys.executable, "-m", *arguments, "--language", language], check=True)


if __name__ == "__main__":
    main()
