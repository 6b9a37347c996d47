"""Describes Gemini CLI and its extensions, as seen in 0.72.0."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tooltax.catalog import Json
from tooltax.clients.approvals import SANDBOXED, ApprovalRule, Approvals, Verdict
from tooltax.clients.config_files import ConfigFile, Layer, read_config, settings_of
from tooltax.clients.dialect import Dialect, Entry, by_key
from tooltax.clients.environment import MAC_APPS, Folder, Machine, Platform
from tooltax.clients.naming import Naming
from tooltax.clients.profile import ClientProfile, Plugins
from tooltax.clients.settings import Settings, Switches, strings_in
from tooltax.clients.variables import BARE, BRACED, PERCENT, Plugin, Syntax, optional_env_file
from tooltax.errors import TooltaxError
from tooltax.results import Display

_HOME = "{GEMINI_CLI_HOME|~}/.gemini"
_SYSTEM = Folder("/etc/gemini-cli", f"{MAC_APPS}/GeminiCli", "C:/ProgramData/gemini-cli")
_MANIFEST = "gemini-extension.json"
# With `auto` a router sends simple prompts to Flash, which has the same tokenizer.
_PRO = "gemini-3.1-pro-preview"
_MODEL_ALIASES = {
    **dict.fromkeys(("auto", "pro", "auto-gemini-3"), _PRO),
    "auto-gemini-2.5": "gemini-2.5-pro",
    "flash": "gemini-3.8-flash",
    "flash-lite": "gemini-3.5-flash-lite",
}


def _system_file(name: str, variable: str) -> dict[Platform, str]:
    return {platform: f"{{{variable}|{path}}}" for platform, path in (_SYSTEM / name).items()}


def _switches(settings: Settings, entry: Entry) -> Switches:
    name = entry.name.lower().strip()
    allowed, excluded = (
        {server.lower().strip() for server in settings.strings("mcp", key)}
        for key in ("allowed", "excluded")
    )
    disabled = settings.last("enablement", name, "enabled") is False
    off = disabled or name in excluded or bool(allowed and name not in allowed)
    # A tool is named in full, or without its server.
    tools = settings.strings("tools", "exclude")
    prefix = "mcp_" + f"{entry.name}_".removeprefix("mcp_")
    return Switches(off, [(rule, False) for tool in tools for rule in (tool, prefix + tool)])


def _model(settings: Settings) -> str | None:
    in_files = settings.text("model", "name") or settings.text("model")
    chosen = settings.environ.get("GEMINI_MODEL") or in_files
    return _MODEL_ALIASES.get(chosen or "", chosen)


def _installed_extensions(layers: list[Layer], machine: Machine) -> Iterator[Entry]:
    extensions = machine.locate(f"{_HOME}/extensions")
    for folder in sorted(extensions.glob("*")) if extensions else ():
        try:
            link = read_config(folder / ".gemini-extension-install.json")
            source = machine.path(str(link.get("source"))) if link.get("type") == "link" else folder
            manifest = read_config(source / _MANIFEST)
            name = str(manifest.get("name") or folder.name)
            if _is_enabled(settings_of(layers), name, machine):
                yield from _extension_entries(source / _MANIFEST, manifest, machine, folder)
        except TooltaxError as error:
            yield Entry(folder.name, None, folder, "plugin", (folder.name,), error=str(error))


def _is_enabled(settings: Settings, name: str, machine: Machine) -> bool:
    """Apply the extension's overrides, which are paths. The last to match decides."""
    here, enabled = f"/{machine.project.as_posix().strip('/')}/", True
    for rule in settings.strings("extension_enablement", name, "overrides"):
        if fnmatchcase(here, rule.removeprefix("!").replace("[", "[[]")):
            enabled = not rule.startswith("!")
    return enabled


def _extension_file(path: Path, data: Json, machine: Machine) -> list[Entry] | None:
    if path.name != _MANIFEST:
        return None
    return list(_extension_entries(path, data, machine, path.parent))


def _extension_entries(path: Path, data: Json, machine: Machine, home: Path) -> Iterator[Entry]:
    """Yield the entries of a manifest. `home` is the folder that has the extension's `.env`."""
    if not isinstance(table := data.get("mcpServers") or {}, dict):
        raise TooltaxError(f"{path}: `mcpServers` must map names to servers.")
    paths = {
        "extensionPath": str(path.parent),
        "workspacePath": str(machine.project),
        "/": os.sep,
        "pathSeparator": os.sep,
    }
    options = optional_env_file(home / ".env")
    for (name,), raw in by_key(table):
        # The user's own entry of this name may exclude more tools, but cannot bring these back.
        lists = Settings((data, raw)).strings("excludeTools")
        prefix = f"mcp_{name}_"
        plugin = Plugin(paths, options, options, tuple(tool.removeprefix(prefix) for tool in lists))
        yield Entry(name, raw, path, "plugin", ("mcpServers", name), plugin=plugin)


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    """Read the settings and policy files. Of two rules that match, the stricter counts."""
    rules: list[ApprovalRule] = list(_policy_rules(settings))
    if entry.get("trust") is True or entry.name in settings.strings("mcp", "allowed"):
        rules.append(("*", "allow"))
    rules += [(name, "allow") for name in settings.strings("tools", "allowed")]
    rules += [(name, "ask") for name in settings.strings("tools", "confirmationRequired")]
    if settings.values("tools", "core"):  # Only the tools that it lists may run.
        rules.append(("*", "deny"))
    rules.sort(key=lambda rule: ("allow", "ask", "deny").index(rule[1]))
    is_sandboxed = settings.last("tools", "sandbox") or settings.environ.get("GEMINI_SANDBOX")
    return Approvals(rules, prefixed=True, pinned=SANDBOXED if is_sandboxed else "")


def _policy_rules(settings: Settings) -> Iterator[ApprovalRule]:
    verdicts: dict[str, Verdict] = {"allow": "allow", "deny": "deny"}
    lists = [rules for rules in settings.values("policy", "rule") if isinstance(rules, list)]
    for rule in (rule for rules in lists for rule in rules if isinstance(rule, dict)):
        prefix = f"mcp_{rule['mcpName']}_" if rule.get("mcpName") else ""
        is_conditional = rule.keys() & {"argsPattern", "toolAnnotations", "subagent"}
        verdict = "ask" if is_conditional else verdicts.get(str(rule.get("decision")), "ask")
        for _, name in strings_in(rule.get("toolName", "*")):
            yield name if name.startswith("mcp_") else prefix + name, verdict


PROFILE = ClientProfile(
    "gemini",
    "Gemini CLI",
    "https://github.com/google-gemini/gemini-cli/blob/main/docs/tools/mcp-server.md",
    files=(
        ConfigFile(
            "managed", _system_file("system-defaults.json", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        ),
        ConfigFile("user", f"{_HOME}/settings.json"),
        ConfigFile("project", ".gemini/settings.json"),
        ConfigFile("managed", _system_file("settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH")),
        ConfigFile("user", f"{_HOME}/mcp-server-enablement.json", None, section="enablement"),
        ConfigFile(
            "user",
            f"{_HOME}/extensions/extension-enablement.json",
            None,
            section="extension_enablement",
        ),
    ),
    plugins=Plugins(_installed_extensions, _extension_file),
    dialect=Dialect(
        Syntax((BRACED, BARE, PERCENT), "in env and headers", empty_is_unset=True),
        inherits="(?i)(GEMINI_CLI|GIT_CONFIG)_.*|"
        "(?!.*(TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CRED(ENTIAL|S)|PRIVATE|CERT))"
        "(?!((AZURE_)?CLIENT_ID|AZURE_TENANT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|"
        "AWS_DEFAULT_REGION|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID|"
        "SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID)$).*",
        url_keys=("httpUrl", "url"),
        include_key="includeTools",
        exclude_keys=("excludeTools",),
    ),
    history=(f"{_HOME}/tmp",),
    switches=_switches,
    default_model=_PRO,
    chosen_model=_model,
    api="gemini",
    approvals=_approvals,
    approves_whole_servers=True,
    rule_files=(
        ConfigFile("user", f"{_HOME}/policies/*.toml", None, section="policy"),
        ConfigFile("project", ".gemini/policies/*.toml", None, section="policy"),
        ConfigFile("managed", _SYSTEM / "policies/*.toml", None, section="policy"),
    ),
    extension_files=(
        *(f"{folder}/agents/*.md" for folder in (_HOME, ".gemini")),
        f"{_HOME}/extensions/*/hooks/hooks.json",
    ),
    naming=Naming(
        "mcp_{server}_",
        r"[^a-zA-Z0-9_.:-]",
        limit=63,
        overflow="cut in the middle",
        never_twice="mcp_",
    ),
    instructions="The following are instructions provided by the tool server '{server}':\n"
    "---[start of server instructions]---\n{text}\n---[end of server instructions]---\n\n",
    # It gives every tool a parameter `wait_for_previous`, with three sentences about it.
    added_tokens_per_tool=55,
    unread_switches="policy files",
    client_info="gemini-cli-mcp-client",
    display=Display("content"),
)
