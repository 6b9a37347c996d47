"""Describes Zed, from its docs and source."""

from pathlib import Path

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.approvals import ApprovalRule, Approvals, Verdict
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import NOT_ENABLED, Dialect, Entry
from tooltax.clients.environment import ROAMING, XDG_CONFIG, Folder
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile, ServerTools
from tooltax.clients.settings import Setting, Settings, Switches

_HOME = Folder(f"{XDG_CONFIG}/zed", "~/.config/zed", f"{ROAMING}/Zed")
_ROOT = ("context_servers",)


def _permissions(settings: Settings, server: str) -> Json:
    """Return `allow`, `confirm` or `deny` for each tool that has a rule."""
    prefix, tools = f"mcp:{server}:", settings.merged("agent", "tool_permissions", "tools")
    own = (key for key in tools if key.startswith(prefix))
    return {key.removeprefix(prefix): dig(tools[key], ("default",)) for key in own}


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    return found_at(*_ROOT) if dig(data, _ROOT) is not None else None


def _agent_profile(settings: Settings) -> tuple[str, ...]:
    return "agent", "profiles", settings.text("agent", "default_profile") or "write"


def _switches(settings: Settings, entry: Entry) -> Switches:
    profile = _agent_profile(settings)
    everything = settings.last(*profile, "enable_all_context_servers")
    tools = settings.merged(*profile, "context_servers", entry.name, "tools")
    default = profile[-1] == "write" if everything is None else bool(everything)
    rules = [("*", default), *((tool, bool(on)) for tool, on in tools.items())]
    denied = [tool for tool, rule in _permissions(settings, entry.name).items() if rule == "deny"]
    return Switches(rules=rules + [(tool, False) for tool in denied])


def _switch_off(settings: Settings, server: ServerTools, every_tool: bool) -> list[Setting]:
    path = (*_agent_profile(settings), "context_servers", server.name, "tools")
    return [((*path, tool), False) for tool in server.tools]


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    if entry.get("remote"):
        return Approvals(pinned="it may run on another machine")
    verdicts: dict[str, Verdict] = {"allow": "allow", "deny": "deny", "confirm": "ask"}
    default = settings.last("agent", "tool_permissions", "default")
    if settings.last("agent", "always_allow_tool_actions") is True:
        default = "allow"
    modes = {"*": None if default == "confirm" else default} | _permissions(settings, entry.name)
    rules: list[ApprovalRule] = [
        (name, verdicts.get(str(mode), "default")) for name, mode in modes.items()
    ]
    profiles = settings.merged("agent", "profiles").values()
    if any(dig(profile, (*_ROOT, entry.name)) for profile in profiles):
        rules.insert(1, ("*", "default"))  # A profile that picks tools may hide a new one.
    return Approvals(rules)


PROFILE = ClientProfile(
    "zed",
    "Zed",
    "https://zed.dev/docs/ai/mcp",
    files=(
        ConfigFile("user", _HOME / "settings.json", _ROOT),
        ConfigFile("project", ".zed/settings.json", _ROOT),
    ),
    recognize=_recognize,
    dialect=Dialect(cwd_key=None, off=(NOT_ENABLED,)),
    switches=_switches,
    switch_off=_switch_off,
    chosen_model=lambda settings: settings.text("agent", "default_model", "model"),
    approvals=_approvals,
    approves_whole_servers=True,
    naming=Naming(limit=64),
)
