"""The embedding model: finding its files, and turning text into vectors. All that needs the `semantic` extra."""

import os
from collections.abc import Sequence
from pathlib import Path

# ONNX Runtime reports its use to Microsoft unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from onnxruntime.capi import onnxruntime_pybind11_state as runtime  # type: ignore[import-untyped]
from tokenizers import Tokenizer, Truncation

from incidentmind.config.context import Context
from incidentmind.errors import ServiceError

TOKENIZER = "tokenizer.json"
HUB_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")  # the smaller first
FOLDER_WEIGHTS = (*HUB_WEIGHTS, "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 128
FULL_SCALE = 127  # a vector is kept as one signed byte for each dimension
SILENT = 4  # the runtime's log level for fatal errors only
HINT = "Set recall.model to a Hugging Face model, or a folder, with tokenizer.json and an ONNX sentence encoder."
_UNUSABLE = (
    *(OSError, ValueError, RuntimeError, runtime.Fail, runtime.InvalidArgument, runtime.InvalidGraph),
    *(runtime.InvalidProtobuf, runtime.NoSuchFile, runtime.NotImplemented, runtime.RuntimeException),
)


class Encoder:
    def __init__(self, context: Context) -> None:
        self.name = context.settings.recall.model
        folder = context.home.resolve(self.name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # on texts this short, more threads only spin
        options.log_severity_level = SILENT
        try:
            tokenizer, weights = _in_folder(folder) if folder.is_dir() else _from_hub(self.name)
            # Vectors of two models cannot be compared.
            self.identity = f"{self.name} {weights.name} {weights.stat().st_size}"
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except _UNUSABLE as error:
            raise self._unusable(error) from error
        self._inputs = [each.name for each in self._session.get_inputs()]

    def embed(self, text: str) -> bytes:
        """One text at a time: in a batch, a quantised model's answer depends on the other texts."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=MAX_TOKENS))
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        feed = {name: np.array([values], np.int64) for name, values in known.items() if name in self._inputs}
        try:
            states = self._session.run(None, feed)[0]
        except _UNUSABLE as error:
            raise self._unusable(error) from error
        mean = states.reshape(-1, states.shape[-1]).mean(axis=0)
        return bytes(np.round(mean * (FULL_SCALE / (np.abs(mean).max() or 1))).astype(np.int8))

    def likeness(self, queries: Sequence[bytes], vectors: Sequence[bytes]) -> list[float]:
        """For each vector, its cosine with the nearest of the queries."""
        asked, stored = (
            np.frombuffer(b"".join(each), np.int8).reshape(len(each), -1).astype(np.float32)
            for each in (queries, vectors)
        )
        lengths = np.outer(np.linalg.norm(stored, axis=1), np.linalg.norm(asked, axis=1))
        cosines: list[float] = (stored @ asked.T / np.maximum(lengths, 1)).max(axis=1).tolist()
        return cosines

    def _unusable(self, error: Exception) -> ServiceError:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return ServiceError(f"The model {self.name} cannot be used: {cause}.", HINT)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = next((folder / name for name in FOLDER_WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise FileNotFoundError(f"the folder has no {TOKENIZER if weights else FOLDER_WEIGHTS[-1]}")
    return folder / TOKENIZER, weights


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError

    try:
        return _hub_file(name, [TOKENIZER]), _hub_file(name, HUB_WEIGHTS)
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise FileNotFoundError("it is neither a folder nor a model on Hugging Face") from error
    except LocalEntryNotFoundError as error:
        raise FileNotFoundError("it is not on this machine, and Hugging Face did not send it") from error


def _hub_file(model: str, names: Sequence[str]) -> Path:
    """The first of these files that the model has. Once it is on this machine, the network is not asked again."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for name in names:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return Path(cached)
    for name in names:
        try:
            return Path(hf_hub_download(model, name))
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError(f"it has no {names[-1]}")
