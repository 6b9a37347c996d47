"""Turns text into unit vectors with an ONNX sentence encoder, and caches them."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tooltax._util.cache import Cache
from tooltax.search.encoder_files import DEFAULT_ENCODER, EncoderFiles, EncoderUnavailable

Floats = NDArray[np.float32]

_MAX_TOKENS = 128
_MAX_CHARACTERS = 16 * _MAX_TOKENS
_MAX_THREADS = 8
_TEXTS_PER_WRITE = 256


class Encoder:
    """Loads its model at the first text that is not cached. Safe to share between threads.

    Each text is encoded alone. A quantized model scales its activations over the whole batch,
    so a vector would otherwise depend on the texts beside it; and padding costs what batching
    saves on a CPU.
    """

    def __init__(self, files: EncoderFiles, *, only_cached: bool = False) -> None:
        self.latin_only = files.name == DEFAULT_ENCODER
        self._only_cached = only_cached
        self._files = files
        self._fingerprint = files.fingerprint()
        self._loading = Lock()
        self._network: _Network | None = None

    def encode(self, text: str) -> Floats:
        """Encode one text without caching it, so that a query leaves no trace on disk."""
        with self._loading:
            if self._network is None:
                self._network = _Network(self._files)
        return self._network.encode(text)

    def encode_cached(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text, from the cache where it has one."""
        cache = Cache("vectors")
        keys = [self._key(text) for text in texts]
        stored = cache.get_many(set(keys))
        distinct = dict(zip(keys, texts, strict=True))
        missing = [(key, text) for key, text in distinct.items() if key not in stored]
        if missing and self._only_cached:
            raise EncoderUnavailable("the tools have not all been encoded yet")
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
            for start in range(0, len(missing), _TEXTS_PER_WRITE):
                batch = dict(missing[start : start + _TEXTS_PER_WRITE])
                fresh = dict(zip(batch, pool.map(self._pack, batch.values()), strict=True))
                cache.put_many(fresh)
                stored |= fresh
        packed = np.frombuffer(b"".join(stored[key] for key in keys), "<f2")
        return packed.reshape(len(keys), -1).astype(np.float32)

    def _pack(self, text: str) -> bytes:
        return self.encode(text).astype("<f2").tobytes()

    def _key(self, text: str) -> str:
        return self._fingerprint + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


class _Network:
    def __init__(self, files: EncoderFiles) -> None:
        # Its official builds start telemetry as they are imported, and only this stops that.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
        except ImportError as error:  # For example, Windows lacks the C++ runtime.
            raise EncoderUnavailable(f"onnxruntime cannot be loaded ({error})") from error

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False  # It would keep a plan for each length of text.
        options.log_severity_level = 4
        try:
            self._tokenizer = _load_tokenizer(files)
            self._session: Any = onnxruntime.InferenceSession(
                files.network, options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.encode("")
        except MemoryError:
            raise
        except Exception as error:  # Neither library has a base class for its errors.
            raise EncoderUnavailable(
                f"{files.folder} is damaged or holds no sentence encoder; replace it, or delete "
                "it if it was downloaded"
            ) from error

    def encode(self, text: str) -> Floats:
        clean = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(clean).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(np.atleast_2d(states).mean(axis=0))


def _load_tokenizer(files: EncoderFiles) -> Any:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(files.tokenizer))
    if tokenizers.__version__.startswith("0."):  # LiteLLM, for one, requires such a version.
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
    return tokenizer.compile()


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
