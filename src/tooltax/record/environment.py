"""Where each provider's requests go, and the variables that send a program's to the recorder."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

from tooltax._util.address import listen
from tooltax.errors import TooltaxError
from tooltax.providers import Api

_LOOPBACK = "127.0.0.1"
_DEFAULT_URLS = {api.spec.url_variable: api.spec.base_url for api in Api}
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
# Behind any other host than Anthropic's, Claude Code leaves features out of its requests, and some
# versions stop deferring tools. The first variable is documented; the second restores the rest.
_AS_FIRST_PARTY = {"ENABLE_TOOL_SEARCH": "true", "_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1"}
_CLAUDE_ELSEWHERE = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


@dataclass(frozen=True)
class ProviderRoute:
    """A port that stands in for one provider's host. Paths stay as they are."""

    variable: str
    upstream: SplitResult = field(repr=False)
    listener: socket.socket

    @property
    def host(self) -> str:
        return self.upstream.netloc.rpartition("@")[2]

    @property
    def is_anthropic(self) -> bool:
        return self.upstream.geturl().rstrip("/") == Api.ANTHROPIC.spec.base_url

    @property
    def local_url(self) -> str:
        login = self.upstream.netloc.removesuffix(self.host)
        address = f"{login}{_LOOPBACK}:{self.listener.getsockname()[1]}"
        return self.upstream._replace(scheme="http", netloc=address).geturl()

    def destination(self, target: bytes, *, has_chatgpt_login: bool) -> tuple[str, bytes]:
        """Return the origin to which a request goes, and the path and query to ask it for."""
        # Left to itself, Codex takes a ChatGPT login to another host than it takes a key.
        if has_chatgpt_login and self.upstream.geturl() == _DEFAULT_URLS["OPENAI_BASE_URL"]:
            return "https://chatgpt.com", b"/backend-api/codex" + target.removeprefix(b"/v1")
        # Vercel's AI SDK takes the variable to include the version, which it otherwise adds.
        if self.is_anthropic and target.startswith(b"/messages"):
            target = b"/v1" + target
        return f"{self.upstream.scheme}://{self.host}", target


def open_routes(environment: Mapping[str, str]) -> list[ProviderRoute]:
    """Listen on a port for each provider, which leads to where its variable points now."""
    upstreams = {
        variable: _parse_url(environment.get(variable, "").strip() or default, variable)
        for variable, default in _DEFAULT_URLS.items()
    }
    return [
        ProviderRoute(variable, url, listen(_LOOPBACK, 0)) for variable, url in upstreams.items()
    ]


def redirected(environment: Mapping[str, str], routes: list[ProviderRoute]) -> dict[str, str]:
    """Return the program's environment."""
    changed = {**environment, **{route.variable: route.local_url for route in routes}}
    is_elsewhere = any(map(environment.get, _CLAUDE_ELSEWHERE))
    if any(route.is_anthropic for route in routes) and not is_elsewhere:
        changed = _AS_FIRST_PARTY | changed
    if any(name.lower() in _PROXY_VARIABLES for name in environment):
        # A proxy cannot reach this machine's loopback. The recorder uses the proxy instead.
        exempt = environment.get("no_proxy") or environment.get("NO_PROXY") or ""
        if exempt != "*":
            changed["no_proxy"] = changed["NO_PROXY"] = f"{exempt},{_LOOPBACK}".lstrip(",")
    return changed


def _parse_url(url: str, variable: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise TooltaxError(f"{variable} is not a URL. Unset it, or give one like https://example.com.")
