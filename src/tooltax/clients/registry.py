"""Collects the profiles of the modules under `known`."""

import pkgutil
from importlib import import_module

from tooltax.clients import known
from tooltax.clients.profile import ClientProfile
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.results import Display

# Of two servers with one name the first keeps it, so a new client must come after these.
_FIRST = (
    *("claude_code", "claude_desktop", "vscode", "copilot", "cursor", "windsurf"),
    *("codex", "gemini", "zed", "cline", "opencode"),
)


def _load_profiles() -> dict[str, ClientProfile]:
    modules = sorted(module.name for module in pkgutil.iter_modules(known.__path__))
    names = dict.fromkeys((*_FIRST, *modules))
    profiles = (import_module(f"{known.__name__}.{name}").PROFILE for name in names)
    return {profile.id: profile for profile in profiles}


READABLE_CLIENTS = _load_profiles()
"""Every client whose config tooltax reads, by its name for `--client`."""

CLIENTS = {name: profile for name, profile in READABLE_CLIENTS.items() if not profile.read_only}
"""Those that tooltax also installs in, and whose limits it checks."""


def client_profile(name: str) -> ClientProfile:
    if profile := READABLE_CLIENTS.get(name.strip().lower()):
        return profile
    raise TooltaxError(
        f"No client is named {name!r}.{did_you_mean(name, READABLE_CLIENTS)} "
        f"The clients are {', '.join(READABLE_CLIENTS)}."
    )


def display_of(client_info: object, profile: ClientProfile | None = None) -> Display:
    """Return what the client with this `clientInfo` shows of a result. `profile` names it."""
    info = client_info if isinstance(client_info, dict) else {}
    profiles = READABLE_CLIENTS.values() if info.get("name") else ()
    named = (other for other in profiles if other.client_info == info["name"])
    profile = profile or next(named, None)
    return profile.display_in(info.get("version")) if profile else Display()
