"""Where an encoder's files are: in a folder, in the Hugging Face cache, or still to be fetched."""

import json
import os
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from tooltax._util.cache import Cache
from tooltax.catalog import digest
from tooltax.errors import TooltaxError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
ENCODER_VARIABLE = "TOOLTAX_ENCODER"
NO_ENCODER = "none"

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_REACH_SECONDS = 3


class EncoderUnavailable(Exception):
    """Why meaning cannot be used just now, as a clause. Keywords still can."""


class ModelFiles(NamedTuple):
    name: str
    tokenizer: Path
    network: Path

    @property
    def folder(self) -> Path:
        """In the hub's cache, the one that holds every revision."""
        parents = self.tokenizer.parents
        return next((each for each in parents if each.name.startswith("models--")), parents[0])

    def fingerprint(self) -> str:
        """Changes when a file is replaced, so that no vector outlives the model that made it."""
        stats = [path.stat() for path in (self.tokenizer, self.network)]
        return digest([self.name, [(stat.st_size, stat.st_mtime_ns) for stat in stats]])[:12]


def locate(encoder: str | Path | None, *, download: bool) -> ModelFiles:
    name = str(encoder or os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER)
    if name == NO_ENCODER:
        raise EncoderUnavailable("the encoder is switched off")
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises on an unknown user.
    if isinstance(encoder, Path) or folder.is_dir() or not _is_hub_name(name):
        return _in_folder(folder)
    # Importing the hub's client takes longer than opening an index, so its answer is kept.
    places = Cache("encoders")
    if known := places.get(name):
        files = ModelFiles(name, *map(Path, json.loads(known)))
        if files.tokenizer.is_file() and files.network.is_file():
            return files
    files = _in_hub_cache(name) or _fetch(name, download)
    places.put(name, json.dumps([str(files.tokenizer), str(files.network)]).encode())
    return files


def _is_hub_name(name: str) -> bool:
    owner, _, model = name.partition("/")
    return owner[:1].isalnum() and ":" not in owner and bool(model) and "/" not in model


def _in_folder(folder: Path) -> ModelFiles:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        raise TooltaxError(
            f"{folder}: is not an encoder. Give a folder that holds {_TOKENIZER} and model.onnx, "
            f"a Hugging Face name such as {DEFAULT_ENCODER}, or `{NO_ENCODER}`."
        )
    return ModelFiles(str(folder.resolve()), folder / _TOKENIZER, network)


def _in_hub_cache(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, OSError):
        tokenizer = try_to_load_from_cache(name, _TOKENIZER)
        for file in _NETWORKS:
            network = try_to_load_from_cache(name, file)
            if isinstance(tokenizer, str) and isinstance(network, str):
                return ModelFiles(name, Path(tokenizer), Path(network))
    return None


def _fetch(name: str, download: bool) -> ModelFiles:
    if not download:
        raise EncoderUnavailable(f"the encoder {name} has not been downloaded yet")
    from huggingface_hub import hf_hub_download

    try:
        _reach(name)
        tokenizer = Path(hf_hub_download(name, _TOKENIZER))
        for file in _NETWORKS:
            if network := _download_if_there(name, file):
                return ModelFiles(name, tokenizer, network)
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise EncoderUnavailable(
            f"the encoder {name} could not be downloaded ({_cause(error)})"
        ) from error
    raise EncoderUnavailable(f"the encoder {name} has no ONNX file")


def _download_if_there(name: str, file: str) -> Path | None:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:
        # By status and not by class: a mirror's 404 lacks the hub's own error code.
        if _status(error) == HTTPStatus.NOT_FOUND:
            return None
        raise


def _reach(name: str) -> None:
    """One try with a deadline. A download retries for minutes, and no timeout covers DNS."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    outcome: Future[object] = Future()

    def ask() -> None:
        try:
            url = hf_hub_url(name, _TOKENIZER)
            outcome.set_result(get_hf_file_metadata(url, timeout=_REACH_SECONDS))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=ask, daemon=True).start()
    outcome.result(_REACH_SECONDS)


def _cause(error: Exception) -> str:
    """Never the error's own text, which may quote a proxy's or a mirror's credentials."""
    if status := _status(error):
        return f"the hub answered {status}; check the name"
    if isinstance(error, ValueError):
        return "not a valid name"
    return getattr(error, "strerror", None) or "no connection"


def _status(error: Exception) -> int | None:
    responses = (getattr(link, "response", None) for link in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)
