"""Which model to call, where, and with which key."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tooltax._util.redaction import Redactor
from tooltax.errors import TooltaxError
from tooltax.providers.api import Api, Provider
from tooltax.providers.models import model_profile

_SHORTEST_REAL_KEY = 12  # A stand-in such as "none" is also a word that answers may hold.


@dataclass(frozen=True)
class Endpoint:
    api: Api
    model: str
    base_url: str = field(repr=False)
    """As the provider's SDK takes it: with `/v1` for OpenAI's APIs, without for the others."""
    key: str = field(repr=False)
    """Empty for a server that needs none."""
    key_variable: str
    """The variable to name when the key is refused."""

    @property
    def host(self) -> str:
        """The host, which is safe to show. The whole URL may not be."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def redactor(self) -> Redactor:
        """Return a redactor for the key, and whatever the base URL may hold of one."""
        redactor, base = Redactor(), urlsplit(self.base_url)
        redactor.add(self.key, credential=len(self.key) >= _SHORTEST_REAL_KEY)
        redactor.add(base.password or "")
        for _, value in parse_qsl(base.query):
            redactor.add(value, credential=False)
        return redactor


def resolve_endpoint(
    model: str | None = None,
    api: Api | None = None,
    base_url: str | None = None,
    environment: Mapping[str, str] = os.environ,
    *,
    needs_key: bool = True,
) -> Endpoint:
    """Take each setting from the arguments, else the LLM_ variables, else the provider's.

    A provider's own key is sent only to that provider's own base URL, never to `base_url` or
    LLM_BASE_URL: those get LLM_API_KEY, and speak Chat Completions unless `api` says otherwise.
    """
    settings = {name: value.strip() for name, value in environment.items() if value.strip()}
    model = model or settings.get("LLM_MODEL")
    if custom := base_url or settings.get("LLM_BASE_URL"):
        url = _checked_url(custom, "--base-url" if base_url else "LLM_BASE_URL")
        if not model:
            raise TooltaxError("No model is named for that endpoint. Set LLM_MODEL or --model.")
        key = _checked_key(settings, "LLM_API_KEY")
        return Endpoint(api or Api.OPENAI_CHAT, model, url, key, "LLM_API_KEY")
    profile = model_profile(model)
    api = api or profile.api
    spec = api.spec
    if profile.provider == Provider.OTHER and spec.url_variable not in settings:
        raise TooltaxError(
            f"No provider is known for the model {profile.id!r}. Set LLM_BASE_URL to an "
            "OpenAI-compatible endpoint, such as http://localhost:11434/v1."
        )
    variable = next((name for name in spec.key_variables if name in settings), None)
    if variable is None and needs_key:
        raise TooltaxError(
            f"{profile.id} needs a key. Set {spec.key_variables[-1]}, or set LLM_BASE_URL, "
            "LLM_API_KEY and LLM_MODEL for an OpenAI-compatible endpoint."
        )
    variable = variable or spec.key_variables[-1]
    url = _checked_url(settings.get(spec.url_variable, spec.base_url), spec.url_variable)
    return Endpoint(api, profile.id, url, _checked_key(settings, variable), variable)


def _checked_url(url: str, setting: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise TooltaxError(f"{setting} is not a URL. Give one like http://localhost:11434/v1.")
    return url.rstrip("/").removesuffix("/chat/completions")


def _checked_key(settings: Mapping[str, str], variable: str) -> str:
    key = settings.get(variable, "")
    # An HTTP library would refuse the header, and quote it in its error.
    if not (key.isascii() and key.isprintable()):
        raise TooltaxError(f"{variable} holds a line break or an odd character. Set it again.")
    return key
