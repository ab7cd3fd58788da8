"""Texts as unit vectors, by a sentence-embedding model on ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.transformer.model_config import load_model_config
from floorwalker.embeddings.transformer.model_loader import DEFAULT_MODEL, find_model_files
from floorwalker.errors import FloorwalkerError
from floorwalker.optional_dependencies import require_extra
from floorwalker.paths import hash_files

MAX_TOKEN_COUNT = 36  # time goes with tokens, and a summary puts what matters first
_BATCH, _CHARACTERS_PER_TOKEN = 12, 3


class Encoder:
    """Threads may share it. Each call runs on one core, apart from `encode_texts`."""

    def __init__(self, model: str | None = None) -> None:
        require_extra("semantic", "onnxruntime", "tokenizers", "huggingface_hub")
        import onnxruntime
        from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

        model = model or DEFAULT_MODEL
        files, options = find_model_files(model), onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        bad_graph = (
            onnx_errors.Fail,
            onnx_errors.InvalidArgument,
            onnx_errors.InvalidGraph,
            onnx_errors.InvalidProtobuf,
        )
        try:
            self.name = hash_files(list(filter(None, files)), str(MAX_TOKEN_COUNT))
            self._config = load_model_config(files)
            prefix_length = max(map(len, (self._config.query_prefix, self._config.document_prefix)))
            self._tokenizer = _load_tokenizer(files.tokenizer, MAX_TOKEN_COUNT + prefix_length // _CHARACTERS_PER_TOKEN)
            self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
            self._inputs = {each.name for each in self._session.get_inputs()}
            self.width = len(self.encode_text("shoe"))
        except (OSError, ValueError, *bad_graph) as error:
            reason = str(error).partition("\n")[0]
            raise FloorwalkerError(f"{model} is not a sentence-embedding model that can be run: {reason}") from error

    def encode_text(self, text: str) -> Array:
        """Return the vector of the query `text`."""
        vector: Array = self._run_model([self._tokenizer.encode(self._config.query_prefix + text).ids])[0]
        return vector

    def encode_texts(self, texts: Sequence[str], threads: int | None = None) -> Array:
        """Return the vectors of the documents `texts`. Those of one length share a batch, which needs no padding."""
        tokens = [self._tokenizer.encode(self._config.document_prefix + text).ids for text in texts]
        by_length = defaultdict(list)
        for row, each in enumerate(tokens):
            by_length[len(each)].append(row)
        batches = [rows[at : at + _BATCH] for rows in by_length.values() for at in range(0, len(rows), _BATCH)]
        vectors = np.empty((len(texts), self.width), np.float32)
        with ThreadPoolExecutor(threads or os.cpu_count()) as workers:
            results = workers.map(self._run_model, [[tokens[row] for row in rows] for rows in batches])
            for rows, result in zip(batches, results, strict=True):
                vectors[rows] = result
        return vectors

    def _run_model(self, tokens: list[list[int]]) -> Array:
        ids = np.array(tokens, np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: each for name, each in inputs.items() if name in self._inputs})[0]
        return normalize_rows(self._config.pool_states(output.reshape(len(ids), -1, output.shape[-1])))


def _load_tokenizer(path: Path, max_token_count: int) -> Any:
    """Many environments hold tokenizers below 1.0, so this keeps to what both sides of it have."""
    from tokenizers import Tokenizer

    cut = {"max_length": max_token_count, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    config = msgspec.json.decode(path.read_bytes(), type=dict) | {"padding": None, "truncation": cut}
    tokenizer = Tokenizer.from_str(msgspec.json.encode(config).decode())
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
