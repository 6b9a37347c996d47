"""What each server listed last time, and how its last start went.

Entries are found by a salted digest of the launch settings, which themselves are never stored.
"""

import hmac
import json
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tooltax._util.cache import Cache
from tooltax._util.shell import find_program
from tooltax.catalog import Command, Json, Server, ServerSpec, Tool, digest
from tooltax.connect import logins_folder

_FRESH_SECONDS = 86_400

# Inherited variables that tell of the terminal or the session, and not of what a server may do.
# Any other variable is part of the key: an unknown one can cost a listing, never a wrong list.
_VOLATILE = re.compile(
    r"_|(?:OLD)?PWD|INIT_CWD|SHLVL|PATH|MANPATH|TMPDIR|TE?MP|LINES|COLUMNS|STY|WINDOW(?:ID)?"
    r"|(?:WAYLAND_)?DISPLAY|XAUTHORITY|GPG_TTY|COLOR\w+|TRACE(?:PARENT|STATE)|INVOCATION_ID"
    r"|JOURNAL_STREAM|SECURITYSESSIONID|LAUNCHINSTANCEID|DESKTOP_STARTUP_ID|WSL_INTEROP|(?:\w+_|P)?PID"
    r"|(?:TERM|ITERM|TMUX|ZELLIJ|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|WARP|WT"
    r"|XPC|XDG_SESSION|XDG_ACTIVATION|DBUS|VSCODE|CURSOR_TRACE|DIRENV|STARSHIP|ATUIN|FNM"
    r"|PYTEST)(?:_\w+)?|SSH_(?:AUTH_SOCK|CLIENT|CONNECTION|TTY)"
    r"|CLAUDE\w*|CODEX_\w+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Listing:
    """Everything that a server has listed."""

    server: Server
    item_lists: dict[str, list[Json]] = field(default_factory=dict)
    """Its prompts, resources and resource templates, by the method that lists them."""
    complete: bool = True
    """Whether those have been listed, and not only declared."""
    client: Json = field(default_factory=dict)
    """The capabilities that were declared to it, on which its tools may depend."""
    time: float = 0

    def is_fresh(self, spec: ServerSpec, client: Json) -> bool:
        """Tell whether it may stand in for a server that starts only on first use."""
        recent = 0 <= time.time() - self.time < _FRESH_SECONDS and self.client == client
        same_account = isinstance(spec.launch, Command) or _last_login() < self.time
        return self.complete and recent and same_account


class ServerState(NamedTuple):
    """The last listing and the last error of a server, as any tooltax process saw them."""

    listed_at: float | None = None
    tools: int | None = None
    error: str | None = None
    """The last one, without secrets. It is over if `listed_at` is later than `error_at`."""
    error_at: float | None = None

    @property
    def failing(self) -> bool:
        return (self.error_at or 0) > (self.listed_at or 0)


class CatalogCache:
    """Stores servers' listings and last errors, for all tooltax processes of this user."""

    def __init__(self) -> None:
        self._cache = Cache("catalogs")
        self._salt = self._cache.get("salt") or os.urandom(32)

    def listing(self, spec: ServerSpec) -> Listing | None:
        """Return what was listed with these very settings, credentials and working folder."""
        if not (stored := self._get(self._listing_key(spec))):
            return None
        # They were checked when they were listed.
        tools = tuple(Tool(spec.name, definition) for definition in stored.pop("tools"))
        about = stored.pop("about")
        server = Server(spec.name, tools, notices=tuple(about.pop("notices")), **about)
        return Listing(server, **stored)

    def state(self, spec: ServerSpec) -> ServerState:
        """Return the server's last state, whatever the terminal or folder it was started from."""
        return ServerState(**self._get(self._state_key(spec)) or {})

    def save(self, spec: ServerSpec, listing: Listing) -> None:
        server = listing.server
        stored = {
            "tools": [tool.definition for tool in server.tools],
            "about": {
                "instructions": server.instructions,
                "notices": server.notices,
                "dropped": server.dropped,
            },
            "item_lists": listing.item_lists,
            "complete": listing.complete,
            "client": listing.client,
            "time": listing.time,
        }
        state = self.state(spec)._replace(listed_at=listing.time, tools=len(server.tools))
        self._put({self._listing_key(spec): stored, self._state_key(spec): state._asdict()})

    def save_error(self, spec: ServerSpec, error: str) -> None:
        state = self.state(spec)._replace(error=error, error_at=time.time())
        self._put({self._state_key(spec): state._asdict()})

    def _get(self, key: str) -> Any:
        return json.loads(self._cache.get(key) or "null")

    def _put(self, entries: dict[str, Json]) -> None:
        encoded = {key: json.dumps(value).encode() for key, value in entries.items()}
        self._cache.put_many(encoded | {"salt": self._salt})  # Rewritten, or it would expire.

    def _listing_key(self, spec: ServerSpec) -> str:
        launch = spec.launch
        around = _surroundings(launch) if isinstance(launch, Command) else None
        return self._key("listing-2", _own_settings(spec), repr(spec.tool_filter), around)

    def _state_key(self, spec: ServerSpec) -> str:
        return self._key("state-1", spec.name, _own_settings(spec))

    def _key(self, *parts: Any) -> str:
        return hmac.new(self._salt, digest(parts).encode(), "sha256").hexdigest()


def _last_login() -> float:
    """Return the time of the last login. Tokens are renewed, so they are no part of the key."""
    with suppress(OSError):
        return max((path.stat().st_mtime for path in logins_folder().iterdir()), default=0)
    return 0


def _own_settings(spec: ServerSpec) -> list[Any]:
    launch = spec.launch
    if isinstance(launch, Command):
        return [launch.program, launch.args, dict(launch.env), launch.cwd]
    return [launch.url, dict(launch.headers), launch.transport]


def _surroundings(command: Command) -> list[Any]:
    """Return what else decides which program runs, where, and with which credentials."""
    inherited = {
        name: value for name, value in command.inherited.items() if not _VOLATILE.fullmatch(name)
    }
    path = command.env.get("PATH") or command.inherited.get("PATH")
    program = Path(find_program(command.program, path) or command.program)
    # Version managers link a new folder into PATH for each shell.
    home = os.path.realpath(program.parent) if program.is_absolute() else None
    return [inherited, home, os.path.realpath(command.cwd or ".")]
