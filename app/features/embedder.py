"""Sentence embeddings from an ONNX model, named on the Hugging Face hub or kept in a folder."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from app.features.arrays import Floats, unit_rows
from app.features.errors import EncoderUnavailable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
# In order of preference: int8 weights run about twice as fast.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_MAX_TOKENS = 128
_MAX_CHARACTERS = 16 * _MAX_TOKENS

# The last model that this process started, by checksum. A worker gets the model with every chunk.
_started: dict[int, tuple[Any, Any]] = {}


@dataclass(frozen=True)
class Embedder:
    """A model held by value, so that it travels to workers and into a saved transform."""

    name: str
    weights: bytes = field(repr=False)
    tokenizer: bytes = field(repr=False)
    checksum: int

    @classmethod
    def fetch(cls, encoder: str) -> "Embedder":
        """The model for `auto`, a folder or a hub name, tried on one text."""
        name = DEFAULT_MODEL if encoder == "auto" else encoder
        folder = Path(name).expanduser()
        if folder.is_dir():
            embedder = cls.from_folder(folder, folder.resolve().name)
        else:
            embedder = cls.from_folder(_download(name), name)
        try:
            embedder.embed(["a trial"])
        except Exception as error:  # onnxruntime and tokenizers share no narrower class
            raise EncoderUnavailable(
                f"The model {name} does not run as a sentence encoder: {error}"
            ) from error
        return embedder

    @classmethod
    def from_folder(cls, folder: Path, name: str) -> "Embedder":
        path = _weights_in(folder)
        if path is None:
            raise EncoderUnavailable(f"The model {name} lacks {_TOKENIZER} or {_WEIGHTS[-1]}.")
        weights, tokenizer = path.read_bytes(), (folder / _TOKENIZER).read_bytes()
        return cls(name, weights, tokenizer, zlib.crc32(tokenizer, zlib.crc32(weights)))

    def files(self) -> dict[str, bytes]:
        """The contents of a folder that `from_folder` reads."""
        return {_WEIGHTS[-1]: self.weights, _TOKENIZER: self.tokenizer}

    def embed(self, texts: Sequence[str]) -> Floats:
        """Mean-pooled embeddings (texts, d) of unit length."""
        session, tokenizer = self._start()
        wanted = [given.name for given in session.get_inputs()]
        rows = []
        # One text a run: an int8 model scales its activations over the whole batch, so in a batch
        # a text's embedding would depend on its company. Nothing is padded either.
        for text in texts:
            # A lone surrogate, as JSON can hold, is no text to the tokenizer.
            head = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
            ids = np.array([tokenizer.encode(head).ids or [0]], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            states = session.run(None, {name: inputs[name] for name in wanted})[0]
            rows.append(states.reshape(-1, states.shape[-1]).mean(axis=0))
        return unit_rows(np.array(rows, np.float32))

    def _start(self) -> tuple[Any, Any]:
        if started := _started.get(self.checksum):
            return started
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the executor decides how many cores are used
        session = onnxruntime.InferenceSession(self.weights, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_buffer(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        _started.clear()
        _started[self.checksum] = session, tokenizer
        return session, tokenizer


def _weights_in(folder: Path) -> Path | None:
    if not (folder / _TOKENIZER).is_file():
        return None
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(name, _WEIGHTS[0])
        return Path(hf_hub_download(name, _TOKENIZER)).parent
    except Exception as error:
        raise EncoderUnavailable(f"The model {name} could not be downloaded.") from error
