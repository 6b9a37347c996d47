"""What an install must mind in each client, with a public source for each row.

`elicits` is what the program declares to a server for Claude Code 2.1.358, Codex 0.177.4, Copilot
CLI 1.0.102, Gemini CLI 0.72.0, opencode 1.19.5 and Cline's CLI 3.0.76. For VS Code, Cursor and Zed
it is from their docs. Those of Windsurf and Claude Desktop do not say, and False is safe.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tooltax.catalog import Json
from tooltax.install import approvals, grants


@dataclass(frozen=True)
class TimeLimit:
    """A key of an entry."""

    key: str
    usual: int
    """What holds without it, unless `setting` says otherwise."""
    setting: tuple[str, ...] = ()
    always: bool = False
    """Without it, some versions give a server only a few seconds to start."""


@dataclass(frozen=True)
class Habits:
    source: str
    elicits: bool = False
    """It puts a server's question to the user, which a policy's `confirm` needs."""
    read_approvals: approvals.ReadApprovals = approvals.unread
    approving_entry: Callable[[Json, Sequence[str]], Json] | None = None
    """What an entry needs in order to approve these tools too, if an entry can."""
    approving_settings: Callable[[str, Sequence[str]], Json] | None = None
    """Else the settings that approve these tools of this server, for the user to add."""
    entry: Json = field(default_factory=dict)
    """What the gateway's entry needs besides its command."""
    command_is_list: bool = False
    time_limits: tuple[TimeLimit, ...] = ()
    start_limits: Mapping[str, float] = field(default_factory=dict)
    """Keys and variables that give a server more time to start, with their units in seconds."""
    relays: bool = False
    """It fills in variables that it does not pass on to a server."""
    names_project: Literal["never", "always", "if needed"] = "never"
    """When the gateway's entry uses ${workspaceFolder}, which may fail with no folder open."""
    own_keys: tuple[str, ...] = ()
    """Keys of an entry that only the client can act on."""
    rule_files: tuple[str, ...] = ()
    """Patterns for more files that may name a tool. They are searched, but not understood."""
    policy_files: tuple[str, ...] = ()
    """The same, for files whose deny and ask rules keep a server where it is."""
    policy_settings: tuple[str, ...] = ()
    """Settings that list more of those."""
    unread_switches: str = ""
    """What is still not read, where that is less than the client's profile says."""
    projects_key: str | None = None
    """The setting whose keys are the folders that the client has opened."""


_CLAUDE_FILES = ("agents/**/*.md", "commands/**/*.md", "skills/*/SKILL.md")
_GEMINI_POLICIES = (
    *("{GEMINI_CLI_HOME|~}/.gemini", ".gemini", "/etc/gemini-cli"),
    *("/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"),
)

HABITS = {
    "claude-code": Habits(
        "https://code.claude.com/docs/en/mcp",
        elicits=True,
        read_approvals=approvals.claude_code,
        approving_settings=grants.claude_code,
        entry={"type": "stdio"},
        start_limits={"MCP_TIMEOUT": 0.001},
        own_keys=("oauth", "tools"),
        rule_files=tuple(
            f"{folder}/{files}"
            for folder in ("{CLAUDE_CONFIG_DIR|~/.claude}", ".claude")
            for files in _CLAUDE_FILES
        ),
        projects_key="projects",
    ),
    "claude-desktop": Habits("https://modelcontextprotocol.io/docs/develop/connect-local-servers"),
    "vscode": Habits(
        "https://code.visualstudio.com/api/extension-guides/ai/mcp",
        elicits=True,
        read_approvals=approvals.vscode,
        entry={"type": "stdio"},
        names_project="if needed",
        own_keys=("oauth", "sandboxEnabled", "sandbox", "dev"),
        rule_files=(".github/agents/*.md", ".github/prompts/*.md", ".github/hooks/*.json"),
    ),
    "copilot": Habits(
        "https://docs.github.com/en/copilot/reference/copilot-cli-reference/cli-command-reference",
        elicits=True,
        read_approvals=approvals.copilot,
        # Not its own word, `local`: Claude Code may read the same `.mcp.json`.
        entry={"type": "stdio", "tools": ["*"]},
        time_limits=(TimeLimit("timeout", 180_000),),
        relays=True,
        own_keys=("oauthClientId", "oidc", "filterMapping"),
        rule_files=tuple(
            f"{folder}/{files}"
            for folder in ("{COPILOT_HOME|~/.copilot}", ".github")
            for files in ("agents/*.md", "hooks/*.json", "permissions-config.json")
        ),
    ),
    "cursor": Habits(
        "https://cursor.com/docs/mcp",
        elicits=True,
        names_project="always",
        own_keys=("auth",),
        rule_files=("~/.cursor/permissions.json", "~/.cursor/hooks.json", ".cursor/hooks.json"),
        policy_files=("~/.cursor/cli-config.json", ".cursor/cli.json"),
    ),
    "windsurf": Habits(
        "https://docs.devin.ai/desktop/cascade/mcp",
        read_approvals=approvals.listed_in_entry,
        approving_entry=grants.listing("alwaysAllow"),
    ),
    "codex": Habits(
        "https://github.com/openai/codex/blob/main/codex-rs/config/src/mcp_types.rs",
        elicits=True,
        read_approvals=approvals.codex,
        approving_entry=grants.codex,
        # A turn starts without a server that is not `required` and takes over a second to start.
        entry={"required": True, "supports_parallel_tool_calls": True},
        time_limits=(
            TimeLimit("startup_timeout_sec", 30, always=True),
            TimeLimit("tool_timeout_sec", 300),
        ),
        start_limits={"startup_timeout_sec": 1, "startup_timeout_ms": 0.001},
        own_keys=(
            *("oauth", "oauth_resource", "scopes", "auth", "required", "omit_tools_from"),
            *("environment_id", "experimental_environment"),
        ),
        rule_files=("{CODEX_HOME|~/.codex}/hooks.json", ".codex/hooks.json"),
        projects_key="projects",
    ),
    "gemini": Habits(
        "https://github.com/google-gemini/gemini-cli/blob/main/docs/reference/policy-engine.md",
        read_approvals=approvals.gemini,
        approving_settings=grants.gemini,
        time_limits=(TimeLimit("timeout", 600_000),),
        relays=True,
        own_keys=("oauth", "authProviderType"),
        policy_files=tuple(f"{folder}/policies/*.toml" for folder in _GEMINI_POLICIES),
        policy_settings=("policyPaths", "adminPolicyPaths"),
        unread_switches="policies that a flag or an extension adds",
    ),
    "zed": Habits(
        "https://zed.dev/docs/ai/tool-permissions",
        read_approvals=approvals.zed,
        approving_settings=grants.zed,
        time_limits=(TimeLimit("timeout", 60, ("context_server_timeout",)),),
        own_keys=("oauth", "remote"),
    ),
    "cline": Habits(
        "https://github.com/cline/cline/blob/main/apps/vscode/src/services/mcp/schemas.ts",
        read_approvals=approvals.listed_in_entry,
        approving_entry=grants.listing("autoApprove"),
        time_limits=(TimeLimit("timeout", 60, always=True),),
        own_keys=("oauth", "oauthClient", "remoteConfigured"),
    ),
    "opencode": Habits(
        "https://opencode.ai/docs/permissions",
        read_approvals=approvals.opencode,
        approving_settings=grants.opencode,
        entry={"type": "local"},
        command_is_list=True,
        time_limits=(TimeLimit("timeout", 60_000, ("experimental", "mcp_timeout"), always=True),),
        own_keys=("oauth",),
        rule_files=tuple(
            f"{folder}/{files}"
            for folder in ("{XDG_CONFIG_HOME|~/.config}/opencode", "~/.opencode", ".opencode")
            for files in ("agent*/**/*.md", "mode*/*.md")
        ),
    ),
}
