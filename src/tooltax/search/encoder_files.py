"""Finds an encoder's files in a folder or the Hugging Face cache, or downloads them."""

import json
import os
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from tooltax._util.cache import Cache
from tooltax.catalog import digest
from tooltax.errors import TooltaxError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The commit of the default encoder on which scores and confidence were calibrated."""
ENCODER_VARIABLE = "TOOLTAX_ENCODER"
NO_ENCODER = "none"

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_NO_RUNTIME = "search by meaning needs onnxruntime, which is missing (some platforms have no build)"
_HUB_SECONDS = 10
_HUB_RETRIES = 2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0


class EncoderUnavailable(Exception):
    """Meaning cannot be used, for the reason in the message. Keywords still can."""


class DownloadFailed(EncoderUnavailable):
    """The hub was slow, down or out of reach, so a later attempt may work."""


class EncoderFiles(NamedTuple):
    name: str
    tokenizer: Path
    network: Path

    @property
    def folder(self) -> Path:
        """Return the folder to replace: in the hub's cache, the one with every revision."""
        parents = self.tokenizer.parents
        return next((path for path in parents if path.name.startswith("models--")), parents[0])

    def fingerprint(self) -> str:
        """Identify the files, so that no vector outlives the model that made it."""
        stats = [path.stat() for path in (self.tokenizer, self.network)]
        return digest([self.name, [(stat.st_size, stat.st_mtime_ns) for stat in stats]])[:12]


def locate(encoder: str | Path | None, *, download: bool) -> EncoderFiles:
    """Find an encoder's files, or raise `EncoderUnavailable`."""
    name = str(encoder or os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER)
    if name == NO_ENCODER:
        raise EncoderUnavailable("the encoder is switched off")
    if find_spec("onnxruntime") is None:
        raise EncoderUnavailable(_NO_RUNTIME)
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises on an unknown user.
    if isinstance(encoder, Path) or folder.is_dir() or not _is_hub_name(name):
        return _in_folder(folder)
    # Importing the hub's client takes longer than opening an index, so its answer is kept.
    revision = DEFAULT_REVISION if name == DEFAULT_ENCODER else "main"
    places, key = Cache("encoders"), f"{name}@{revision}"
    if known := places.get(key):
        files = EncoderFiles(name, *map(Path, json.loads(known)))
        if files.tokenizer.is_file() and files.network.is_file():
            return files
    files = _in_hub_cache(name, revision) or _fetch(name, revision, download)
    places.put(key, json.dumps([str(files.tokenizer), str(files.network)]).encode())
    return files


def _is_hub_name(name: str) -> bool:
    owner, _, model = name.partition("/")
    return owner[:1].isalnum() and ":" not in owner and bool(model) and "/" not in model


def _in_folder(folder: Path) -> EncoderFiles:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        raise TooltaxError(
            f"{folder}: is not an encoder. Give a folder that holds {_TOKENIZER} and model.onnx, "
            f"a Hugging Face name such as {DEFAULT_ENCODER}, or `{NO_ENCODER}`."
        )
    return EncoderFiles(str(folder.resolve()), folder / _TOKENIZER, network)


def _in_hub_cache(name: str, revision: str) -> EncoderFiles | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, OSError):
        tokenizer = try_to_load_from_cache(name, _TOKENIZER, revision=revision)
        for file in _NETWORKS:
            network = try_to_load_from_cache(name, file, revision=revision)
            if isinstance(tokenizer, str) and isinstance(network, str):
                return EncoderFiles(name, Path(tokenizer), Path(network))
    return None


def _fetch(name: str, revision: str, download: bool) -> EncoderFiles:
    if not download:
        raise EncoderUnavailable(f"the encoder {name} has not been downloaded yet")
    from huggingface_hub import hf_hub_download

    try:
        _require_hub(name, revision)
        tokenizer = Path(hf_hub_download(name, _TOKENIZER, revision=revision))
        for file in _NETWORKS:
            try:
                network = Path(hf_hub_download(name, file, revision=revision))
            except Exception as error:
                # By status and not by class: a mirror's 404 lacks the hub's own error code.
                if _status(error) != HTTPStatus.NOT_FOUND:
                    raise
            else:
                return EncoderFiles(name, tokenizer, network)
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise _unavailable(name, error) from error
    raise EncoderUnavailable(f"the encoder {name} has no ONNX file")


def _require_hub(name: str, revision: str) -> None:
    """Ask the hub for a file's metadata, within a deadline.

    A download would retry for minutes, and none of its timeouts covers looking up the host.
    """
    import asyncio

    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    from tooltax._util.retry import Retrier, TryAgain

    outcome: Future[None] = Future()

    async def attempt() -> None:
        try:
            url = hf_hub_url(name, _TOKENIZER, revision=revision)
            get_hf_file_metadata(url, timeout=2 * _HUB_SECONDS)
        except Exception as error:
            raise TryAgain(error, _HUB_RETRIES if _is_busy(error) else 0) from error

    def ask() -> None:
        try:
            outcome.set_result(asyncio.run(Retrier(_FIRST_PAUSE, _LONGEST_PAUSE).run(attempt)))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=ask, daemon=True).start()
    outcome.result(_HUB_SECONDS)


def _unavailable(name: str, error: Exception) -> EncoderUnavailable:
    """Explain a failure without its own text, which may quote a proxy's credentials."""
    from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled

    failed = f"the encoder {name} could not be downloaded"
    status = _status(error)
    if _is_busy(error):
        return DownloadFailed(f"{failed} (the hub is busy or down: it answered {status})")
    if status:
        ours = name == DEFAULT_ENCODER
        advice = "check HF_ENDPOINT, HF_TOKEN and any proxy" if ours else "check the name"
        return EncoderUnavailable(f"{failed} (the hub answered {status}; {advice})")
    if isinstance(error, TimeoutError):
        return DownloadFailed(f"{failed} (the hub did not answer within {_HUB_SECONDS} seconds)")
    if isinstance(error, HFValidationError):
        return EncoderUnavailable(f"{failed} (not a valid name)")
    if isinstance(error, OfflineModeIsEnabled):
        return EncoderUnavailable(f"{failed} (HF_HUB_OFFLINE is set)")
    return DownloadFailed(f"{failed} ({getattr(error, 'strerror', None) or 'no connection'})")


def _is_busy(error: Exception) -> bool:
    status = _status(error) or 0
    return status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def _status(error: Exception) -> int | None:
    responses = (getattr(link, "response", None) for link in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)
