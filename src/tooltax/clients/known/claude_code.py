"""Describes Claude Code and its plugins, as seen in 2.1.358."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.clients.approvals import (
    LISTED_COMMANDS,
    ApprovalRule,
    Approvals,
    Verdict,
    lists_commands,
)
from tooltax.clients.config_files import (
    THIS_PROJECT,
    ConfigFile,
    Layer,
    is_file,
    read_config,
    settings_of,
    trusted_settings,
)
from tooltax.clients.dialect import Dialect, Entry, Scope, by_key
from tooltax.clients.environment import MAC_APPS, Folder, Machine, same_file
from tooltax.clients.naming import NOT_PLAIN, Naming
from tooltax.clients.profile import CLAUDE_FROM_4, ClientProfile, Plugins, ServerTools, ToolSearch
from tooltax.clients.settings import DeferralSetting, Setting, Settings, Switches
from tooltax.clients.variables import BRACED, Plugin, Syntax
from tooltax.errors import TooltaxError
from tooltax.results import Display

_HOME = "{CLAUDE_CONFIG_DIR|~/.claude}"
_STATE = "{CLAUDE_CONFIG_DIR|~}/.claude.json"
_MANAGED = Folder("/etc/claude-code", f"{MAC_APPS}/ClaudeCode", "C:/Program Files/ClaudeCode")
_PLUGINS = f"{{CLAUDE_CODE_PLUGIN_CACHE_DIR|{_HOME}/plugins}}"
_MANIFEST = ".claude-plugin/plugin.json"
_PLUGIN_OPTION = r"\$\{(?P<required>user_config\.[^{}]+)\}"
# It passes over an allow rule with a `*` before the end of the server's name.
_VALID_ALLOW = re.compile(r"mcp__[^*]+?(__.*)?")
_MODEL_ALIASES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}


def deny_rules(settings: Settings) -> list[tuple[str, bool]]:
    """Read `permissions.deny`, in which `mcp__github` stands for every tool of that server."""
    denied = settings.strings("permissions", "deny")
    whole_servers = [f"{rule}__*" for rule in denied if rule.count("__") == 1]
    return [(rule, False) for rule in denied + whole_servers]


def _switches(settings: Settings, entry: Entry) -> Switches:
    off = settings.strings("disabledMcpServers")
    if entry.scope == "project":
        off += settings.strings("disabledMcpjsonServers")
    return Switches(entry.name in off, deny_rules(settings))


def _switch_off(settings: Settings, server: ServerTools, every_tool: bool) -> list[Setting]:
    whole = server.naming.full(server.name, "").removesuffix("__")
    return [(("permissions", "deny"), [whole] if every_tool else server.full_names)]


def _variable(settings: Settings, name: str) -> str:
    return str(settings.merged("env").get(name, settings.environ.get(name, ""))).strip()


def _deferral(settings: Settings) -> DeferralSetting:
    # A third party's ANTHROPIC_BASE_URL turned it off in 2.1.273, and no longer does in 2.1.358.
    mode = _variable(settings, "ENABLE_TOOL_SEARCH").lower()
    no_betas = _variable(settings, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS").lower()
    if no_betas in ("1", "true", "yes", "on"):
        return DeferralSetting("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS is set")
    if {"ToolSearch", "MCPSearch"} & set(settings.strings("permissions", "deny")):
        return DeferralSetting("permissions.deny holds its search tool")
    if mode in ("false", "0", "no", "off", "auto:100"):
        return DeferralSetting(f"ENABLE_TOOL_SEARCH is {mode}")
    if auto := re.fullmatch(r"auto(?::(\d{1,3}))?", mode):
        return DeferralSetting(context_share=int(auto[1] or 10) / 100)
    return DeferralSetting()


def _model(settings: Settings) -> str:
    chosen = _variable(settings, "ANTHROPIC_MODEL") or settings.text("model") or "default"
    chosen = re.sub(r"(?i)\[1m\]$", "", chosen)
    # `opusplan` runs Sonnet except while it plans.
    synonyms = {"default": "opus", "best": "opus", "opusplan": "sonnet"}
    alias = synonyms.get(chosen.lower(), chosen.lower())
    if alias not in _MODEL_ALIASES:
        return chosen
    return _variable(settings, f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL") or _MODEL_ALIASES[alias]


def _installed_plugins(layers: list[Layer], machine: Machine) -> Iterator[Entry]:
    enabled = [key for key, on in settings_of(layers).merged("enabledPlugins").items() if on]
    index = machine.locate(f"{_PLUGINS}/installed_plugins.json")
    if not (enabled and index):
        return
    own = trusted_settings(layers)
    for plugin_id in enabled:
        # A plugin that only a project switches on needs the same consent as that project's files.
        scope: Scope = "plugin" if own.last("enabledPlugins", plugin_id) else "project"
        options = own.merged("pluginConfigs", plugin_id, "options")
        try:
            if folder := _install_folder(dig(read_config(index), ("plugins", plugin_id)), machine):
                yield from _plugin_entries(folder, machine, plugin_id, scope, options)
        except TooltaxError as error:
            yield Entry(plugin_id, None, index, scope, (plugin_id,), error=str(error))


def _install_folder(installs: Any, machine: Machine) -> Path | None:
    """Return the folder of the copy for this project, or else of the one for every project."""
    projects = (machine.project, machine.folders("repository")[0])
    folders = {}
    for install in installs if isinstance(installs, list) else [installs]:
        folder, project = dig(install, ("installPath",)), dig(install, ("projectPath",))
        is_here = any(same_file(Path(str(project)), path) for path in projects)
        if isinstance(folder, str) and (project is None or is_here):
            folders[is_here] = machine.path(folder)
    return folders.get(True) or folders.get(False)


def _plugin_file(path: Path, data: Json, machine: Machine) -> list[Entry] | None:
    if path.match(_MANIFEST):
        return list(_plugin_entries(path.parents[1], machine))
    # The manifest is optional, so a plugin's file is also known by its placeholder.
    is_default = path.name == ".mcp.json" and is_file(path.parent / _MANIFEST)
    if not (is_default or "${CLAUDE_PLUGIN_ROOT}" in json.dumps(data, default=str)):
        return None
    if path.name == ".claude.json" or not isinstance(data.get("mcpServers", data), dict):
        return None
    folder = next((at for at in path.parents if is_file(at / _MANIFEST)), path.parent)
    return list(_plugin_entries(folder, machine, only=(path, data)))


def _plugin_entries(
    folder: Path,
    machine: Machine,
    plugin_id: str = "",
    scope: Scope = "plugin",
    options: Json | None = None,
    only: tuple[Path, Json] | None = None,
) -> Iterator[Entry]:
    """Yield a plugin's entries, or those of one of its files."""
    manifest = read_config(folder / _MANIFEST)
    name = str(manifest.get("name") or plugin_id.partition("@")[0] or folder.name)
    data_folder = re.sub(NOT_PLAIN, "-", plugin_id or f"{name}@inline")
    paths = {
        "CLAUDE_PLUGIN_ROOT": str(folder),
        "CLAUDE_PLUGIN_DATA": str(machine.locate(f"{_PLUGINS}/data/{data_folder}")),
        "CLAUDE_PROJECT_DIR": str(machine.project),
    }
    declared = Settings((manifest,)).merged("userConfig")
    values = {key: dig(option, ("default",)) for key, option in declared.items()} | (options or {})
    filled = {
        f"user_config.{key}": value if isinstance(value, str) else json.dumps(value)
        for key, value in values.items()
        if value is not None
    }
    plugin = Plugin(paths, filled, env=paths)
    for file, data in [only] if only else _server_files(folder, manifest):
        root = ("mcpServers",) if "mcpServers" in data else ()
        if not isinstance(table := dig(data, root), dict):
            raise TooltaxError(f"{file}: `mcpServers` must map names to servers.")
        for (key,), raw in by_key(table):
            yield Entry(f"plugin:{name}:{key}", raw, file, scope, (*root, key), plugin=plugin)


def _server_files(folder: Path, manifest: Json) -> Iterator[tuple[Path, Json]]:
    """Yield the plugin's `.mcp.json`, then what its manifest holds or points to."""
    default, declared = folder / ".mcp.json", manifest.get("mcpServers") or []
    yield default, read_config(default)
    for source in declared if isinstance(declared, list) else [declared]:
        if not isinstance(source, str):
            yield folder / _MANIFEST, {"mcpServers": source}
            continue
        path = folder / source.replace("${CLAUDE_PLUGIN_ROOT}", ".")
        if source.endswith((".mcpb", ".dxt")) or not is_file(path):
            raise TooltaxError(
                f"{folder / _MANIFEST}: `mcpServers` names {one_line(source, 200)}, which is not "
                "a JSON file of the plugin. For a bundle, name its server's command after --."
            )
        if path != default:
            yield path, read_config(path)


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    modes: dict[str, Verdict] = {"bypassPermissions": "allow", "dontAsk": "deny"}
    mode = settings.text("permissions", "defaultMode") or ""
    rules: list[ApprovalRule] = [("*", modes.get(mode, "default"))]
    verdicts: tuple[Verdict, ...] = ("allow", "ask", "deny")
    for verdict in verdicts:
        for rule in settings.strings("permissions", verdict):
            name, on_arguments, _ = rule.partition("(")
            if verdict != "allow" or _VALID_ALLOW.fullmatch(name):
                is_server = name.count("__") == 1 and "*" not in name
                pattern = f"{name}__*" if is_server else name
                rules.append((pattern, "ask" if on_arguments else verdict))
    is_pinned = lists_commands(settings, "allowedMcpServers", "deniedMcpServers")
    return Approvals(rules, prefixed=True, pinned=LISTED_COMMANDS if is_pinned else "")


PROFILE = ClientProfile(
    "claude-code",
    "Claude Code",
    "https://code.claude.com/docs/en/mcp",
    files=(
        ConfigFile("user", _STATE),
        ConfigFile("project", ".mcp.json", reach="everywhere"),
        ConfigFile("local", _STATE, ("projects", THIS_PROJECT, "mcpServers")),
        ConfigFile("managed", _MANAGED / "managed-mcp.json", exclusive=True),
        ConfigFile("user", f"{_HOME}/settings.json", None),
        ConfigFile("project", ".claude/settings.json", None),
        ConfigFile("project", ".claude/settings.local.json", None, "repository", personal=True),
        ConfigFile("managed", _MANAGED / "managed-settings.json", None),
        ConfigFile("managed", _MANAGED / "managed-settings.d/*.json", None),
    ),
    known_as=(".claude.json", "managed-mcp.json"),
    plugins=Plugins(_installed_plugins, _plugin_file),
    dialect=Dialect(
        Syntax((BRACED, _PLUGIN_OPTION)),
        cwd_key=None,
        headers_helper_key="headersHelper",
        other_keys=("alwaysLoad",),
    ),
    env_setting="env",
    history=(f"{_HOME}/projects",),
    switches=_switches,
    switch_off=_switch_off,
    switches_file="~/.claude/settings.json",
    chosen_model=_model,
    api="anthropic",
    approvals=_approvals,
    approves_whole_servers=True,
    extension_files=(
        *(f"{folder}/agents/**/*.md" for folder in (_HOME, ".claude")),
        f"{_PLUGINS}/cache/*/*/*/hooks/hooks.json",
    ),
    hook_files={
        "user": f"{_HOME}/settings.json",
        "project": ".claude/settings.json",
        "local": ".claude/settings.local.json",
    },
    naming=Naming("mcp__{server}__", NOT_PLAIN, limit=128, overflow="refused"),
    description_limit=4096,
    searched_description_limit=16_384,
    description_limit_variable="CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH",
    instructions="## {server}\n{text}\n\n",
    deferral=ToolSearch(
        CLAUDE_FROM_4,
        runs="claude",
        always_load=("alwaysLoad", True),
        always_load_meta="anthropic/alwaysLoad",
        setting=_deferral,
    ),
    unseen="claude.ai connectors and managedMcpServers",
    client_info="claude-code",
    display=Display("structured", file_characters=50_000, file_tokens=25_000),
)
