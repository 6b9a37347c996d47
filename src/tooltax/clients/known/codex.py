"""Describes OpenAI's Codex, as seen in 0.177.4."""

import re
from pathlib import Path

from tooltax._util.reading import dig
from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.clients.approvals import LISTED_COMMANDS, ApprovalRule, Approvals, Verdict
from tooltax.clients.config_files import ConfigFile, found_at, is_yaml
from tooltax.clients.dialect import NOT_ENABLED, Dialect, Entry
from tooltax.clients.environment import PROGRAM_DATA, Folder
from tooltax.clients.naming import Naming
from tooltax.clients.profile import GPT_FROM_5_4, ClientProfile, ServerTools, ToolSearch
from tooltax.clients.settings import Settings
from tooltax.results import Display

_HOME = "{CODEX_HOME|~/.codex}"
_SYSTEM = Folder("/etc/codex", "/etc/codex", f"{PROGRAM_DATA}/OpenAI/Codex")
_ROOT = ("mcp_servers",)
_CODE_MODE_MODELS = r"gpt-(5\.([6-9]|\d\d)|[6-9]|\d\d|daybreak)"


def _recognize(path: Path, data: Json) -> ConfigFile | None:
    return found_at(*_ROOT) if data.get("mcp_servers") is not None and not is_yaml(path) else None


def _model(settings: Settings) -> str | None:
    profile = settings.text("profile") or ""
    return settings.text("profiles", profile, "model") or settings.text("model")


def _listing(server: ServerTools) -> str:
    namespace = server.naming.full(server.name, "").removesuffix("__")
    about = one_line(server.instructions.strip().partition("\n")[0], 250)
    return f"- {namespace}{about and ': '}{about}\n"


def _resource_tools(model: str, defers: bool) -> int:
    """Count its three tools for MCP resources, which models in code mode are not given whole."""
    return 0 if re.match(_CODE_MODE_MODELS, model) else 274


def _approvals(settings: Settings, entry: Entry) -> Approvals:
    if settings.values("requirements", "mcp_servers"):
        return Approvals(pinned=LISTED_COMMANDS)
    if entry.get("environment_id") or entry.get("experimental_environment"):
        return Approvals(pinned="it may run on another machine")
    verdicts: dict[str, Verdict] = {"approve": "allow", "prompt": "ask"}
    tools = Settings((entry.raw,)).merged("tools")
    modes = {"*": entry.get("default_tools_approval_mode")}
    modes |= {name: dig(tool, ("approval_mode",)) for name, tool in tools.items()}
    rules: list[ApprovalRule] = [
        (name, verdicts.get(str(mode), "default")) for name, mode in modes.items() if mode
    ]
    return Approvals(rules)


PROFILE = ClientProfile(
    "codex",
    "Codex",
    "https://developers.openai.com/codex/config-reference",
    files=(
        ConfigFile("managed", _SYSTEM / "config.toml", _ROOT),
        ConfigFile("user", f"{_HOME}/config.toml", _ROOT),
        ConfigFile("project", ".codex/config.toml", _ROOT, reach="repository"),
        ConfigFile("managed", _SYSTEM / "managed_config.toml", _ROOT),
        ConfigFile("managed", _SYSTEM / "requirements.toml", None, section="requirements"),
    ),
    recognize=_recognize,
    dialect=Dialect(
        inherits="LANG|LC_ALL|TMPDIR|TZ|__CF_USER_TEXT_ENCODING|SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|"
        "(REQUESTS|CURL)_CA_BUNDLE|(GIT_SSL|CARGO_HTTP)_CAINFO|PIP_CERT|(?i:npm_config_cafile)|"
        "BUNDLE_SSL_CA_CERT|CODEX_CA_CERTIFICATE",
        passed_env_key="env_vars",
        headers_key="http_headers",
        bearer_variable_key="bearer_token_env_var",
        header_variables_key="env_http_headers",
        headers_helper_key="http_headers_helper",
        off=(NOT_ENABLED,),
        include_key="enabled_tools",
        exclude_keys=("disabled_tools",),
        merges=True,
        other_keys=("tools", "scopes", "auth", "supports_parallel_tool_calls"),
    ),
    history=(f"{_HOME}/sessions", f"{_HOME}/archived_sessions"),
    default_model="gpt-6.3-astra",
    chosen_model=_model,
    api="openai-responses",
    approvals=_approvals,
    approves_whole_servers=True,
    naming=Naming("mcp__{server}__", r"[^a-zA-Z0-9_]", limit=128, overflow="hashed"),
    instructions="{text}",
    deferral=ToolSearch(
        rf"{GPT_FROM_5_4}|{_CODE_MODE_MODELS}",
        runs=r"gpt|o\d|codex",
        listing=_listing,
        names_load=False,
        keeps_instructions=False,
    ),
    added_tokens=_resource_tools,
    unseen="plugins, apps and profiles",
    client_info="codex-mcp-client",
    display=Display("script"),
)
