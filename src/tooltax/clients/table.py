"""The clients, each with its public source. docs/sources.md says how to add one."""

from collections.abc import Callable

from tooltax.clients import settings, variables as forms
from tooltax.clients.machine import Platform
from tooltax.clients.naming import Naming
from tooltax.clients.profile import (
    THIS_PROJECT,
    ClientProfile,
    ConfigFile,
    Deferral,
    Dialect,
    Scope,
)
from tooltax.clients.variables import Syntax
from tooltax.errors import TooltaxError, did_you_mean

_XDG = "{XDG_CONFIG_HOME|~/.config}"
_MAC_APPS = "/Library/Application Support"
_ROAMING = "{APPDATA|~/AppData/Roaming}"
_PROGRAM_DATA = "{PROGRAMDATA|C:/ProgramData}"
_NOT_PLAIN = r"[^a-zA-Z0-9_-]"
_DISABLED, _NOT_ENABLED = ("disabled", True), ("enabled", False)
_CLAUDE_FROM_4 = r"claude-(?![123]|instant)"
_GPT_FROM_5_4 = r"gpt-(5\.([4-9]|\d\d)|[6-9]|\d\d)"


def _folder(linux: str, darwin: str, win32: str) -> Callable[[str], dict[Platform, str]]:
    """From a file's name to its path on each platform."""
    folders: dict[Platform, str] = {"linux": linux, "darwin": darwin, "win32": win32}
    return lambda name: {platform: f"{folder}/{name}" for platform, folder in folders.items()}


_in_apps = _folder(_XDG, f"~{_MAC_APPS}", _ROAMING)

_claude_managed = _folder(
    "/etc/claude-code", f"{_MAC_APPS}/ClaudeCode", "C:/Program Files/ClaudeCode"
)
_CLAUDE_JSON = "{CLAUDE_CONFIG_DIR|~}/.claude.json"
_CLAUDE_CODE = ClientProfile(
    "claude-code",
    "Claude Code",
    "https://code.claude.com/docs/en/mcp",
    files=(
        ConfigFile("user", _CLAUDE_JSON),
        ConfigFile("project", ".mcp.json", reach="everywhere"),
        ConfigFile("local", _CLAUDE_JSON, ("projects", THIS_PROJECT, "mcpServers")),
        ConfigFile("managed", _claude_managed("managed-mcp.json"), exclusive=True),
        ConfigFile("user", "{CLAUDE_CONFIG_DIR|~/.claude}/settings.json", None),
        ConfigFile("project", ".claude/settings.json", None),
        ConfigFile("project", ".claude/settings.local.json", None, "repository", personal=True),
        ConfigFile("managed", _claude_managed("managed-settings.json"), None),
        ConfigFile("managed", _claude_managed("managed-settings.d/*.json"), None),
    ),
    known_as=(".claude.json", "managed-mcp.json"),
    dialect=Dialect(Syntax((forms.BRACED,)), cwd_key=None, headers_helper_key="headersHelper"),
    switches=settings.claude_code_switches,
    env_setting="env",
    naming=Naming("mcp__{server}__", _NOT_PLAIN, limit=128, overflow="refused"),
    api="anthropic",
    description_limit=4096,
    searched_description_limit=16_384,
    description_limit_variable="CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH",
    loads_instructions=True,
    deferral=Deferral(
        _CLAUDE_FROM_4,
        runs="claude",
        always_load=("alwaysLoad", True),
        always_load_meta="anthropic/alwaysLoad",
        setting=settings.claude_code_deferral,
    ),
    unseen="plugins, claude.ai connectors and managedMcpServers",
)

_STORE_APP = "{LOCALAPPDATA|~/AppData/Local}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"
_DESKTOP_FILE = "Claude/claude_desktop_config.json"
_CLAUDE_DESKTOP = ClientProfile(
    "claude-desktop",
    "Claude Desktop",
    "https://modelcontextprotocol.io/docs/develop/connect-local-servers",
    files=(
        ConfigFile("user", _in_apps(_DESKTOP_FILE)),
        ConfigFile("user", {"win32": f"{_STORE_APP}/{_DESKTOP_FILE}"}, exclusive=True),
    ),
    known_as=("claude_desktop_config.json",),
    dialect=Dialect(inherits="", cwd_key=None),
    api="anthropic",
    unseen="connectors and extensions",
    unread_switches="switches in the app, and its setting to load tools when needed",
)

_DEVCONTAINER = ("customizations", "vscode", "mcp", "servers")
_VSCODE = ClientProfile(
    "vscode",
    "VS Code",
    "https://code.visualstudio.com/docs/copilot/reference/mcp-configuration",
    files=(
        ConfigFile("user", _in_apps("Code/User/mcp.json"), ("servers",)),
        ConfigFile("project", ".vscode/mcp.json", ("servers",)),
        ConfigFile("user", _in_apps("Code/User/settings.json"), None),
        ConfigFile("project", ".vscode/settings.json", None),
    ),
    dialect=Dialect(
        Syntax((forms.EDITOR, forms.HELD, forms.DOLLAR_ENV), unset_is_empty="always"),
        env_file_key="envFile",
        expands_home=True,
        extends_path=True,
    ),
    naming=Naming("mcp_{server}_", _NOT_PLAIN, limit=64, overflow="numbered", server_limit=13),
    max_tools=128,
    loads_instructions=True,
    deferral=Deferral(
        rf"{_CLAUDE_FROM_4}(?!haiku|(sonnet|opus)-4(-1)?$)|{_GPT_FROM_5_4}",
        setting=settings.vscode_deferral,
    ),
    unseen="extensions, other profiles, dev containers and other clients' files, such as .mcp.json",
    unread_switches="the tool picker and servers disabled in the editor",
)

_COPILOT_HOME = "{COPILOT_HOME|~/.copilot}"
_copilot_managed = _folder(
    "/etc/github-copilot", f"{_MAC_APPS}/GitHubCopilot", "C:/Program Files/GitHubCopilot"
)
# Those that 1.0.102 was seen to hold back. It passes on the rest, not only PATH as its docs say.
_COPILOT_SECRETS = (
    "(COPILOT_)?GITHUB_(PERSONAL_ACCESS_)?TOKEN|"
    "((AZURE_)?OPENAI|ANTHROPIC|COPILOT_PROVIDER)_API_KEY"
)
_COPILOT = ClientProfile(
    "copilot",
    "Copilot CLI",
    "https://docs.github.com/en/copilot/concepts/agents/copilot-cli/tool-search",
    files=(
        ConfigFile("user", f"{_COPILOT_HOME}/mcp-config.json"),
        ConfigFile("project", ".github/mcp.json", reach="repository", may_be_bare=True),
        ConfigFile("project", ".mcp.json", reach="repository", may_be_bare=True, borrowed=True),
        ConfigFile("user", f"{_COPILOT_HOME}/settings.json", None),
        ConfigFile("project", ".github/copilot/settings.json", None, "repository"),
        ConfigFile(
            "project", ".github/copilot/settings.local.json", None, "repository", personal=True
        ),
        ConfigFile("managed", _copilot_managed("managed-settings.json"), None),
    ),
    known_as=(".copilot/mcp-config.json",),
    dialect=Dialect(
        Syntax((forms.BRACED, forms.BARE)),
        inherits=f"(?!({_COPILOT_SECRETS})$).*",
        include_key="tools",
    ),
    switches=settings.copilot_switches,
    naming=Naming("{server}-", _NOT_PLAIN, "-", limit=64, overflow="numbered"),
    deferral=Deferral(
        rf"{_CLAUDE_FROM_4}|{_GPT_FROM_5_4}",
        from_tools=30,
        always_load=("deferTools", "never"),
        setting=settings.copilot_deferral,
    ),
    unseen="plugins and its built-in GitHub server",
    unread_switches="flags such as --deny-tool and --excluded-tools",
)

_CURSOR = ClientProfile(
    "cursor",
    "Cursor",
    "https://cursor.com/docs/mcp",
    files=(ConfigFile("user", "~/.cursor/mcp.json"), ConfigFile("project", ".cursor/mcp.json")),
    dialect=Dialect(
        Syntax((forms.EDITOR, forms.HELD, forms.DOLLAR_ENV), unset_is_empty="always"),
        env_file_key="envFile",
        splits_command=True,
        off=(_DISABLED,),
    ),
    naming=Naming("{server}_", limit=60, overflow="dropped"),
    deferral=Deferral(),
    unseen="plugins and extensions",
    unread_switches="switches in the editor",
)

_WINDSURF = ClientProfile(
    "windsurf",
    "Windsurf",
    "https://docs.devin.ai/desktop/cascade/mcp",
    files=(
        ConfigFile("user", "~/.codeium/windsurf/mcp_config.json"),
        # It is now Devin Desktop, which reads both.
        ConfigFile("user", _folder(_XDG, "~/.config", _ROAMING)("devin/mcp_config.json")),
    ),
    known_as=("windsurf/mcp_config.json", "devin/mcp_config.json"),
    dialect=Dialect(
        Syntax((forms.DOLLAR_ENV, forms.DOLLAR_FILE), unset_is_empty="always"),
        url_keys=("serverUrl", "url"),
        off=(_DISABLED,),
        exclude_keys=("disabledTools",),
    ),
    max_tools=100,
    unseen="Devin Local's project files and imports",
    unread_switches="Devin Local's permission rules",
)

_codex_system = _folder("/etc/codex", "/etc/codex", f"{_PROGRAM_DATA}/OpenAI/Codex")
_CODEX = ClientProfile(
    "codex",
    "Codex",
    "https://developers.openai.com/codex/config-reference",
    files=(
        ConfigFile("managed", _codex_system("config.toml"), ("mcp_servers",)),
        ConfigFile("user", "{CODEX_HOME|~/.codex}/config.toml", ("mcp_servers",)),
        ConfigFile("project", ".codex/config.toml", ("mcp_servers",), reach="repository"),
        ConfigFile("managed", _codex_system("managed_config.toml"), ("mcp_servers",)),
        ConfigFile("managed", _codex_system("requirements.toml"), None, section="requirements"),
    ),
    dialect=Dialect(
        inherits="LANG|LC_ALL|TMPDIR|TZ|__CF_USER_TEXT_ENCODING|SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|"
        "(REQUESTS|CURL)_CA_BUNDLE|(GIT_SSL|CARGO_HTTP)_CAINFO|PIP_CERT|(?i:npm_config_cafile)|"
        "BUNDLE_SSL_CA_CERT|CODEX_CA_CERTIFICATE",
        passed_env_key="env_vars",
        headers_key="http_headers",
        bearer_variable_key="bearer_token_env_var",
        header_variables_key="env_http_headers",
        headers_helper_key="http_headers_helper",
        off=(_NOT_ENABLED,),
        include_key="enabled_tools",
        exclude_keys=("disabled_tools",),
        merges=True,
    ),
    naming=Naming("mcp__{server}__", r"[^a-zA-Z0-9_]", limit=128, overflow="hashed"),
    api="openai-responses",
    default_model="gpt-6.3-astra",
    loads_instructions=True,
    deferral=Deferral(_GPT_FROM_5_4, runs=r"gpt|o\d|codex", names_load=False),
    unseen="plugins, apps and profiles",
)

_GEMINI_HOME = "{GEMINI_CLI_HOME|~}/.gemini"


def _gemini_system(name: str, variable: str) -> dict[Platform, str]:
    paths = _folder("/etc/gemini-cli", f"{_MAC_APPS}/GeminiCli", "C:/ProgramData/gemini-cli")(name)
    return {platform: f"{{{variable}|{path}}}" for platform, path in paths.items()}


_GEMINI = ClientProfile(
    "gemini",
    "Gemini CLI",
    "https://github.com/google-gemini/gemini-cli/blob/main/docs/tools/mcp-server.md",
    files=(
        ConfigFile(
            "managed", _gemini_system("system-defaults.json", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        ),
        ConfigFile("user", f"{_GEMINI_HOME}/settings.json"),
        ConfigFile("project", ".gemini/settings.json"),
        ConfigFile("managed", _gemini_system("settings.json", "GEMINI_CLI_SYSTEM_SETTINGS_PATH")),
        ConfigFile(
            "user", f"{_GEMINI_HOME}/mcp-server-enablement.json", None, section="enablement"
        ),
    ),
    dialect=Dialect(
        Syntax(
            (forms.BRACED, forms.BARE, forms.PERCENT), "in env and headers", empty_is_unset=True
        ),
        inherits="(?i)(GEMINI_CLI|GIT_CONFIG)_.*|"
        "(?!.*(TOKEN|SECRET|PASSW(OR)?D|KEY|AUTH|CRED(ENTIAL|S)|PRIVATE|CERT))"
        "(?!((AZURE_)?CLIENT_ID|AZURE_TENANT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|"
        "AWS_DEFAULT_REGION|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID|"
        "SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID)$).*",
        url_keys=("httpUrl", "url"),
        include_key="includeTools",
        exclude_keys=("excludeTools",),
    ),
    switches=settings.gemini_switches,
    naming=Naming(
        "mcp_{server}_",
        r"[^a-zA-Z0-9_.:-]",
        limit=63,
        overflow="cut in the middle",
        never_twice="mcp_",
    ),
    api="gemini",
    loads_instructions=True,
    unseen="extensions",
    unread_switches="policy files",
)

_ZED_USER = _folder(f"{_XDG}/zed", "~/.config/zed", f"{_ROAMING}/Zed")("settings.json")
_ZED = ClientProfile(
    "zed",
    "Zed",
    "https://zed.dev/docs/ai/mcp",
    files=(
        ConfigFile("user", _ZED_USER, ("context_servers",)),
        ConfigFile("project", ".zed/settings.json", ("context_servers",)),
    ),
    dialect=Dialect(cwd_key=None, off=(_NOT_ENABLED,)),
    switches=settings.zed_switches,
    naming=Naming(limit=64),
)

_CLINE_FILE = "settings/cline_mcp_settings.json"
_CLINE_DATA = "{CLINE_DATA_DIR|{CLINE_DIR|~/.cline}/data}"
_CLINE = ClientProfile(
    "cline",
    "Cline",
    "https://docs.cline.bot/mcp/mcp-overview",
    files=(
        ConfigFile(
            "user", _in_apps(f"Code/User/globalStorage/saoudrizwan.claude-dev/{_CLINE_FILE}")
        ),
        ConfigFile("user", "~/.cline/mcp.json"),
        ConfigFile(
            "user", f"{{CLINE_MCP_SETTINGS_PATH|{_CLINE_DATA}/{_CLINE_FILE}}}", exclusive=True
        ),
    ),
    known_as=("cline_mcp_settings.json", ".cline/mcp.json"),
    dialect=Dialect(Syntax((forms.DOLLAR_ENV,)), off=(_DISABLED,)),
    naming=Naming("{server}__", _NOT_PLAIN, limit=64, overflow="hashed"),
    unseen="plugins",
)

_opencode_managed = _folder("/etc/opencode", f"{_MAC_APPS}/opencode", f"{_PROGRAM_DATA}/opencode")


def _opencode_files(
    scope: Scope, place: Callable[[str], str | dict[Platform, str]]
) -> tuple[ConfigFile, ...]:
    names = ("opencode.json", "opencode.jsonc")
    return tuple(ConfigFile(scope, place(name), ("mcp",), "repository") for name in names)


_OPENCODE = ClientProfile(
    "opencode",
    "opencode",
    "https://opencode.ai/docs/mcp-servers",
    files=(
        ConfigFile("user", f"{_XDG}/opencode/config.json", ("mcp",)),
        *_opencode_files("user", lambda name: f"{_XDG}/opencode/{name}"),
        ConfigFile("user", "{OPENCODE_CONFIG|}", ("mcp",)),
        *_opencode_files("project", lambda name: name),
        *_opencode_files("project", lambda name: f".opencode/{name}"),
        *_opencode_files("user", lambda name: f"~/.opencode/{name}"),
        *_opencode_files("user", lambda name: "{OPENCODE_CONFIG_DIR|}/" + name),
        *_opencode_files("managed", _opencode_managed),
    ),
    dialect=Dialect(
        Syntax((forms.PLAIN_ENV, forms.PLAIN_FILE), unset_is_empty="always"),
        env_key="environment",
        off=(_NOT_ENABLED, _DISABLED),
        merges=True,
    ),
    switches=settings.opencode_switches,
    naming=Naming("{server}_", _NOT_PLAIN),
    loads_instructions=True,
    unseen="plugins, an organisation's remote config and version 2's mcp.servers",
    unread_switches="each agent's own tools, OPENCODE_PERMISSION and OPENCODE_CONFIG_CONTENT",
)

CLIENTS = {
    profile.id: profile
    for profile in (
        *(_CLAUDE_CODE, _CLAUDE_DESKTOP, _VSCODE, _COPILOT, _CURSOR, _WINDSURF),
        *(_CODEX, _GEMINI, _ZED, _CLINE, _OPENCODE),
    )
}

UNKNOWN_CLIENT = ClientProfile(
    "config",
    "This client",
    "https://modelcontextprotocol.io/docs/develop/connect-local-servers",
    dialect=Dialect(
        Syntax((forms.EDITOR, forms.HELD, forms.DOLLAR_ENV, forms.BRACED), empty_is_unset=True),
        env_file_key="envFile",
        url_keys=("httpUrl", "serverUrl", "url"),
        off=(_DISABLED, _NOT_ENABLED),
        include_key="includeTools",
        exclude_keys=("excludeTools", "disabledTools"),
    ),
)
"""For an `mcpServers` file whose path names no client. It takes what the dialects agree on."""

ROOTS = (
    (("mcpServers",), UNKNOWN_CLIENT),
    (("mcp_servers",), _CODEX),
    (("context_servers",), _ZED),
    (("servers",), _VSCODE),
    (("mcp", "servers"), _VSCODE),
    (_DEVCONTAINER, _VSCODE),
    (("mcp",), _OPENCODE),
)
"""Whose a file is, by its content. The first root that holds entries decides."""


def client_profile(name: str) -> ClientProfile:
    if profile := CLIENTS.get(name.strip().lower()):
        return profile
    raise TooltaxError(
        f"No client is named {name!r}.{did_you_mean(name, CLIENTS)} "
        f"The clients are {', '.join(CLIENTS)}."
    )
