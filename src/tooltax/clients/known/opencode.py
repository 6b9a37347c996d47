"""Describes opencode, as seen in 1.19.5, which also reads the servers of version 2's config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients.approvals import ApprovalRule, Approvals, Verdict
from tooltax.clients.config_files import ConfigFile, found_at
from tooltax.clients.dialect import (
    DISABLED,
    NOT_ENABLED,
    Dialect,
    Entry,
    Scope,
    Unpacked,
    by_key,
)
from tooltax.clients.environment import MAC_APPS, PROGRAM_DATA, XDG_CONFIG, Folder, Platform
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import ClientProfile, ServerTools
from tooltax.clients.settings import Setting, Settings, Switches
from tooltax.clients.variables import PLAIN_ENV, PLAIN_FILE, Syntax
from tooltax.results import Display

_NAMES = ("opencode.json", "opencode.jsonc")
_MANAGED = Folder("/etc/opencode", f"{MAC_APPS}/opencode", f"{PROGRAM_DATA}/opencode")


def has_own_entries(data: Json) -> bool:
    """Say whether a file's `mcp` is written as only opencode writes it."""
    entries = _unpack(data["mcp"]) if isinstance(data.get("mcp"), dict) else ()
    return "opencode" in str(data.get("$schema")) or any(
        dig(raw, ("type",)) in ("local", "remote") or isinstance(dig(raw, ("command",)), list)
        for _, raw in entries
    )


def _permissions(settings: Settings) -> list[tuple[str, str]]:
    """Return patterns with `allow`, `ask` or `deny`, of which the last to match decides."""
    rules: Json = {}
    for layer in settings.values("permission"):
        rules |= layer if isinstance(layer, dict) else {"*": layer}
    # Of a rule on arguments, MCP tools meet only `*`.
    actions = [(pattern, dig(rule, ("*",)) or rule) for pattern, rule in rules.items()]
    # Version 2 has a list instead.
    lists = [layer for layer in settings.values("permissions") if isinstance(layer, list)]
    actions += [
        (str(rule.get("action")), rule.get("effect"))
        for layer in lists
        for rule in layer
        if isinstance(rule, dict) and rule.get("resource", "*") == "*"
    ]
    return [(pattern, action) for pattern, action in actions if isinstance(action, str)]


def _unpack(table: Any) -> Unpacked:
    """Yield version 2's entries under `servers`, and then version 1's, which beat them."""
    entries = {name: raw for (name,), raw in by_key(table)}
    if _is_section(entries.get("servers")):
        yield from ((("servers", *keys), raw) for keys, raw in by_key(entries.pop("servers")))
    if _is_section(entries.get("timeout")):
        del entries["timeout"]
    yield from (((name,), raw) for name, raw in entries.items())


def _is_section(value: Any) -> bool:
    """Tell version 2's `servers` and `timeout` from servers that have those names."""
    marks = ("type", "enabled", "command", "url")
    return isinstance(value, dict) and all(isinstance(value.get(key, {}), dict) for key in marks)


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    is_own = isinstance(data.get("mcp"), dict) and has_own_entries(data)
    return found_at("mcp", unpack=_unpack) if is_own else None


def _switches(settings: Settings, entry: Entry) -> Switches:
    tools = [(pattern, bool(on)) for pattern, on in settings.merged("tools").items()]
    permitted = [(pattern, action != "deny") for pattern, action in _permissions(settings)]
    return Switches(rules=tools + permitted)


def _switch_off(settings: Settings, server: ServerTools, every_tool: bool) -> list[Setting]:
    return [(("tools", name), False) for name in server.full_names]


def _model(settings: Settings) -> str | None:
    """Read `provider/model#variant`, or version 2's table."""
    agent = settings.text("default_agent") or "build"
    written = settings.text("agent", agent, "model") or settings.text("model")
    if not written:
        return settings.text("model", "model")
    return written.split("/", 1)[-1].partition("#")[0]


def _file(scope: Scope, path: str | Mapping[Platform, str]) -> ConfigFile:
    return ConfigFile(scope, path, ("mcp",), "repository", _unpack)


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    """Read the permissions. What any agent may not do unasked counts for all."""
    rules = [("*", "allow"), *_permissions(settings)]
    for agent in (settings.merged("mode") | settings.merged("agent")).values():
        own = Settings((agent,))
        rules += [(pattern, "deny") for pattern, on in own.merged("tools").items() if not on]
        rules += [rule for rule in _permissions(own) if rule[1] != "allow"]
    verdicts: dict[str, Verdict] = {"allow": "allow", "deny": "deny"}
    read: list[ApprovalRule] = [(name, verdicts.get(action, "ask")) for name, action in rules]
    return Approvals(read, prefixed=True)


PROFILE = ClientProfile(
    "opencode",
    "opencode",
    "https://opencode.ai/docs/mcp-servers",
    files=(
        *(_file("user", f"{XDG_CONFIG}/opencode/{name}") for name in ("config.json", *_NAMES)),
        _file("user", "{OPENCODE_CONFIG|}"),
        *(_file("project", name) for name in _NAMES),
        *(_file("project", f".opencode/{name}") for name in _NAMES),
        *(_file("user", f"~/.opencode/{name}") for name in _NAMES),
        *(_file("user", "{OPENCODE_CONFIG_DIR|}/" + name) for name in _NAMES),
        *(_file("managed", _MANAGED / name) for name in _NAMES),
    ),
    recognize=_recognize,
    dialect=Dialect(
        Syntax((PLAIN_ENV, PLAIN_FILE), unset_is_empty="always"),
        env_key="environment",
        stdio_type="local",
        command_is_list=True,
        off=(NOT_ENABLED, DISABLED),
        merges=True,
    ),
    history=("{XDG_DATA_HOME|~/.local/share}/opencode",),
    switches=_switches,
    switch_off=_switch_off,
    chosen_model=_model,
    approvals=_approvals,
    approves_whole_servers=True,
    extension_files=tuple(
        f"{folder}/{files}"
        for folder in (f"{XDG_CONFIG}/opencode", "~/.opencode", ".opencode")
        for files in ("agent*/**/*.md", "plugin*/*.[jt]s")
    ),
    naming=Naming("{server}_", NOT_PLAIN),
    instructions='<server name="{server}">\n{text}\n</server>\n',
    unseen="plugins and an organisation's remote config",
    unread_switches="each agent's own tools, OPENCODE_PERMISSION, OPENCODE_CONFIG_CONTENT and "
    "version 2's code mode",
    client_info="opencode",
    display=Display("content"),
    code_mode_variable="OPENCODE_EXPERIMENTAL_CODE_MODE",
    code_mode_from=2,
)
