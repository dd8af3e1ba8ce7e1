"""The default embedder: a Hugging Face model's ONNX file on onnxruntime."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from docmill.component import OPERATIONAL
from docmill.cores import usable_cores
from docmill.embedders.files import ModelName, first_in, folder_with, local_folder
from docmill.embedders.local import LocalEmbedder
from docmill.embedders.tokenizer import Tokenizer, load_tokenizer
from docmill.errors import DocmillError
from docmill.once import once

if TYPE_CHECKING:
    from docmill.embedders.base import Vectors

_NAMES = {
    "int8": ("model_quantized.onnx", "model_int8.onnx", "model_quint8_avx2.onnx"),
    "fp32": ("model.onnx",),
}
_FILES = {kind: tuple(at + name for name in names for at in ("onnx/", "")) for kind, names in _NAMES.items()}
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
    "last": lambda states: states[-1],
}


class OnnxEmbedder(LocalEmbedder):
    """Any Hugging Face model or folder with ONNX files, on this machine's processor."""

    model: ModelName = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face name, downloaded on first use, or the path of a folder."""
    weights: Literal["int8", "fp32"] = "int8"
    """Which of the model's ONNX files to run. int8 is faster; a model that has no such file needs fp32."""
    pooling: Literal["mean", "cls", "max", "last"] | None = None
    """How the tokens' vectors become one. By default it comes from the model's own files."""
    workers: Annotated[int | None, OPERATIONAL] = Field(default=None, gt=0)
    """Texts embedded at once. By default one for each core."""

    @property
    def batch_size(self) -> int:
        return 256 * self._threads()

    def own_tokenizer(self) -> Tokenizer:
        follow = self.pooling is None and local_folder(self.model) is None
        return load_tokenizer(self.model, self.revision, _FILES["int8"] + _FILES["fp32"], follow)

    def warm(self) -> None:
        self.own_tokenizer()
        _session(self.model, self.revision, self.weights)

    def embed(self, texts: list[str]) -> "list[Vectors]":
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        session, encode = _session(self.model, self.revision, self.weights), self.own_tokenizer().encode
        pool = _POOLINGS[self._pooling()]
        inputs = [item.name for item in session.get_inputs()]
        outputs = [item.name for item in session.get_outputs()]
        output = [self._output(outputs)]
        window = self._window()
        places = np.arange(window, dtype=np.int64)[None]
        fixed = {
            "attention_mask": np.ones_like(places),
            "token_type_ids": np.zeros_like(places),
            "position_ids": places,
        }

        def vector(text: str) -> "Vectors":
            ids = np.array([encode(text).ids], np.int64)
            if ids.size > window:
                self._refuse_overlong(ids.size, text)
            feed = {name: ids if name == "input_ids" else fixed[name][:, : ids.size] for name in inputs}
            states = session.run(output, feed)[0][0]
            pooled: Vectors = pool(states) if states.ndim == 2 else states
            return pooled

        # One text a call: nothing is spent on padding, and int8 scales, set per call, do not depend on other texts.
        if len(texts) == 1:
            return [vector(texts[0])]
        # The short ones go last, so that all cores finish together.
        longest_first, vectors = iter(sorted(set(texts), key=len, reverse=True)), dict[str, "Vectors"]()

        def work() -> None:
            # Each thread helps itself. A task for each text would wake the caller as often.
            for text in longest_first:
                vectors[text] = vector(text)

        with ThreadPoolExecutor(count := self._threads()) as threads:
            try:
                for worker in [threads.submit(work) for _ in range(count)]:
                    worker.result()
            finally:
                # After Ctrl-C or an error the threads must find nothing left.
                deque(longest_first, maxlen=0)
        return [vectors[text] for text in texts]

    def _output(self, names: list[str]) -> str:
        if "sentence_embedding" in names and not self.pooling:
            return "sentence_embedding"
        if layers := self.own_tokenizer().settings.later_layers:
            raise DocmillError(
                f"{self.model} has a {layers[0]} layer that its ONNX file leaves out. "
                'Set embedder.use = "sentence-transformers".'
            )
        return names[0]

    def _pooling(self) -> str:
        pooling = self.pooling or self.own_tokenizer().settings.pooling
        if pooling is None:
            raise DocmillError(f"The files of {self.model} do not say how it pools. Set embedder.pooling.")
        if pooling not in _POOLINGS:
            raise DocmillError(f'{self.model} pools by {pooling}. Set embedder.use = "sentence-transformers".')
        return pooling

    def _threads(self) -> int:
        return self.workers or usable_cores()


@once
def _session(model: str, revision: str | None, weights: str) -> Any:
    return open_session(weights_file(model, revision, weights))


def weights_file(model: str, revision: str | None, weights: str) -> Path:
    names = _FILES[weights]
    for name in names:
        # One name at a time, since a repository may hold the same weights under several.
        if file := first_in(folder_with(model, revision, names, [name, f"{name}[_.]data"]), names):
            return file
    other = 'embedder.weights = "fp32" if it has model.onnx, or ' if weights == "int8" else ""
    raise DocmillError(
        f'{model} has no ONNX file of {weights} weights. Set {other}embedder.use = "sentence-transformers".'
    )


def open_session(file: Path) -> Any:
    """A session whose every call runs on the calling thread alone."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A plan of memory is kept for each input length, and texts come in every length.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise DocmillError(f"Cannot load {file}: {error}\nDelete the file and download or copy it again.") from None
