"""Each dialect's entries, variables and inherited environment."""

import os
from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from tests.clients.support import write
from tooltax.catalog import Server, ServerSpec
from tooltax.clients import CLIENTS, UNKNOWN_CLIENT, Entry, resolve_entry

SECRET = "s3cr3t-value"
URL = "https://mcp.example.com/mcp"


def resolved(client, raw, machine):
    entry = Entry("db", raw, machine.home / "config.json", "user", ("mcpServers", "db"))
    return resolve_entry(CLIENTS.get(client, UNKNOWN_CLIENT), entry, machine)


def launch(client, raw, machine):
    return resolved(client, raw, machine).member.launch


@pytest.mark.parametrize(
    ("client", "written", "expected"),
    [
        ("claude-code", "${TOKEN} $TOKEN", f"{SECRET} $TOKEN"),
        ("claude-code", "${NOPE:-a b} ${TOKEN:-x} ${NOPE}", f"a b {SECRET} ${{NOPE}}"),
        ("claude-desktop", "${TOKEN}", "${TOKEN}"),
        ("vscode", "${env:TOKEN}|${env:NOPE}|${workspaceFolderBasename}", f"{SECRET}||shop"),
        ("cursor", "a${/}b ${TOKEN}", f"a{os.sep}b ${{TOKEN}}"),
        ("copilot", "$TOKEN ${NOPE:-x}", f"{SECRET} x"),
        ("codex", "${TOKEN}", "${TOKEN}"),
        ("gemini", "$TOKEN|$NOPE|%TOKEN%", f"{SECRET}|$NOPE|%TOKEN%"),
        ("cline", "${env:TOKEN} ${env:NOPE}", f"{SECRET} ${{env:NOPE}}"),
        ("windsurf", "${env:TOKEN} ${file:~/key}", f"{SECRET} from-file"),
        ("opencode", "{env:TOKEN}|{env:NOPE}|{file:./key}", f"{SECRET}||from-file"),
        ("other", "${TOKEN} ${env:TOKEN} pa$word", f"{SECRET} {SECRET} pa$word"),
    ],
)
def test_variables(machine, client, written, expected):
    write(machine.home / "key", "from-file\n")
    spec = resolved(client, {"command": "run", "args": [written]}, machine).member
    assert spec.launch.args == (expected,)
    assert (SECRET in spec.substituted.values()) == (SECRET in expected)


def test_windows_has_percent_variables_in_any_case(machine):
    windows = replace(machine, platform="win32")
    command = launch("gemini", {"command": "%Token%", "env": {"A": "%Token%|$NOPE"}}, windows)
    assert (command.program, command.env) == ("%Token%", {"A": f"{SECRET}|"})


@pytest.mark.parametrize(
    ("client", "expected"), [("claude-code", ""), ("copilot", ""), ("gemini", "x")]
)
def test_whether_an_empty_variable_takes_the_default(machine, client, expected):
    empty = replace(machine, environ={"A": ""})
    assert launch(client, {"command": "run", "args": ["${A:-x}"]}, empty).args == (expected,)


def test_vscode_expands_a_tilde_and_adds_to_the_path(machine):
    raw = {"command": "~/run", "args": ["~", "~me", "a~/"], "env": {"PATH": "more"}}
    command = launch("vscode", raw, replace(machine, environ={"PATH": "usual"}))
    assert (command.program, *command.args) == (
        f"{machine.home}/run",
        str(machine.home),
        "~me",
        "a~/",
    )
    assert command.env == {"PATH": f"usual{os.pathsep}more"}
    assert launch("claude-code", raw, machine).program == "~/run"


@pytest.mark.parametrize(
    ("client", "passed", "held_back"),
    [
        ("copilot", "AWS_SECRET_ACCESS_KEY GH_TOKEN SSH_AUTH_SOCK", "GITHUB_TOKEN OPENAI_API_KEY"),
        ("codex", "NODE_EXTRA_CA_CERTS npm_config_cafile TZ", "SSL_CERT_DIR NO_PROXY"),
        ("gemini", "GIT_CONFIG_KEY_0 CREDIT MY_DATABASE_URL", "DB_URI my_token"),
    ],
)
def test_what_the_real_programs_pass_on(machine, client, passed, held_back):
    environ = dict.fromkeys(f"{passed} {held_back}".split(), "1")
    command = launch(client, {"command": "run"}, replace(machine, environ=environ))
    assert list(command.inherited) == passed.split()


def test_a_value_is_not_expanded_again(machine):
    nested = replace(machine, environ={"A": "${B}", "B": "no"})
    assert launch("claude-code", {"command": "${A}"}, nested).program == "${B}"


def test_unset_variables_are_named_but_not_the_end_of_a_password(machine):
    raw = {"command": "run", "env": {"A": "${NOPE}", "B": "pa$word"}}
    assert resolved("copilot", raw, machine).unset == ("NOPE",)


@pytest.mark.parametrize(
    ("client", "raw"),
    [
        ("zed", {"command": {"path": "run", "args": ["-p", 80], "env": {"A": True}}}),
        ("cline", {"transport": {"command": "run", "args": ["-p", "80"], "env": {"A": "true"}}}),
        ("opencode", {"command": ["run", "-p", "80"], "environment": {"A": "true"}}),
        ("cursor", {"command": "run -p '80'", "env": {"A": "true", "B": None}}),
    ],
)
def test_forms_of_a_command(machine, client, raw):
    command = launch(client, raw, machine)
    assert (command.program, command.args, command.env) == ("run", ("-p", "80"), {"A": "true"})


@pytest.mark.parametrize(
    ("client", "raw", "transport"),
    [
        ("claude-code", {"type": "streamable-http", "url": URL}, "http"),
        ("claude-code", {"type": "sse", "url": URL}, "sse"),
        ("windsurf", {"serverUrl": URL}, "auto"),
        ("gemini", {"httpUrl": URL}, "http"),
        ("cline", {"type": "streamableHttp", "url": URL}, "http"),
        ("opencode", {"type": "remote", "url": URL}, "auto"),
    ],
)
def test_forms_of_a_remote(machine, client, raw, transport):
    remote = launch(client, raw | {"headers": {"X-Team": "a"}}, machine)
    assert (remote.url, remote.transport, remote.headers) == (URL, transport, {"X-Team": "a"})


def test_codex_takes_headers_from_variables(machine):
    raw = {
        "url": URL,
        "bearer_token_env_var": "TOKEN",
        "http_headers": {"A": "1"},
        "env_http_headers": {"B": "EDITOR", "C": "NOPE"},
    }
    expected = {"A": "1", "B": "vi", "Authorization": f"Bearer {SECRET}"}
    assert launch("codex", raw, machine).headers == expected


@pytest.mark.parametrize(
    ("client", "extra", "expected"),
    [
        ("claude-code", {}, {"TOKEN", "EDITOR"}),
        ("claude-desktop", {}, set()),
        ("gemini", {}, {"EDITOR"}),
        ("codex", {}, set()),
        ("codex", {"env_vars": ["EDITOR", {"name": "TOKEN"}]}, {"TOKEN", "EDITOR"}),
    ],
)
def test_what_a_server_inherits(machine, client, extra, expected):
    assert set(launch(client, {"command": "run", **extra}, machine).inherited) == expected


def test_env_file_and_working_folder(machine):
    (machine.project / ".env").write_bytes('# keys\r\nA="x y"\r\nB=file\r\n'.encode("utf-16"))
    raw = {"command": "run", "envFile": "${workspaceFolder}/.env", "env": {"B": "own"}, "cwd": "db"}
    command = launch("vscode", raw, machine)
    assert (command.env, command.cwd) == ({"A": "x y", "B": "own"}, str(machine.project / "db"))
    assert launch("vscode", {"command": "run"}, machine).cwd is None


@pytest.mark.parametrize(
    ("client", "raw", "status", "cause"),
    [
        ("vscode", {"command": "a", "env": {"K": "${input:key}"}}, "skipped", "${input:key}"),
        ("codex", {"url": URL, "bearer_token_env_var": "NOPE"}, "skipped", "NOPE"),
        ("codex", {"url": URL, "bearer_token_env_var": SECRET}, "skipped", "its variable"),
        ("claude-code", {"url": "${BASE}/mcp"}, "skipped", "BASE is not set"),
        ("claude-code", {"url": URL, "headersHelper": "make-token"}, "skipped", "headersHelper"),
        ("claude-code", {"type": "ws", "url": "wss://example.com"}, "skipped", "speaks only"),
        ("codex", {"url": URL, "http_headers_helper": "a"}, "skipped", "http_headers_helper"),
        ("zed", {"settings": {"key": SECRET}}, "skipped", "client itself"),
        ("cursor", {"args": [SECRET]}, "failed", "needs a `command`"),
        ("cursor", {"command": "a", "args": SECRET}, "failed", "`args` must be a list"),
        ("cursor", {"command": "a", "env": {"K": [SECRET]}}, "failed", "`env.K` must hold text"),
        ("cursor", {"url": f"example.com/{SECRET}"}, "failed", "must start with http"),
        ("cursor", {"command": "a", "envFile": "gone.env"}, "failed", "gone.env"),
        ("cursor", SECRET, "failed", "must be an object"),
    ],
)
def test_an_unusable_entry_says_why_without_its_secrets(machine, client, raw, status, cause):
    server = resolved(client, raw, machine).member
    assert server.status == status
    assert cause in server.error
    assert SECRET not in server.error


LAUNCH_KEYS = ["command", "args", "env", "environment", "cwd", "envFile", "env_vars", "path"]
REMOTE_KEYS = ["url", "httpUrl", "headers", "env_http_headers", "bearer_token_env_var"]
KEYS = st.sampled_from([*LAUNCH_KEYS, *REMOTE_KEYS, "type", "transport", "tools", "settings"])
TEXTS = (
    st.sampled_from([URL, "run", "${X}", "{file:x}", "'", " ", "~", "a" * 5000, "\0"]) | st.text()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4), st.sampled_from([{"command": "a"}, {"url": URL}]))
def test_no_entry_raises(machine, raw, base):
    for client in CLIENTS:
        assert isinstance(resolved(client, base | raw, machine).member, Server | ServerSpec)


@pytest.mark.parametrize(
    ("client", "extra", "unread"),
    [
        ("claude-code", {"cwd": "db", "disabledTools": ["drop"]}, ("cwd", "disabledTools")),
        ("opencode", {"env": {"A": "1"}, "codemode": True}, ("env", "codemode")),
        ("other", {"allowedTools": ["get"], "environment": {"A": "1"}}, ("allowedTools",)),
        ("cursor", {"disabledTools": [], "tools": ["*"], "_note": "a", "timeout": 5}, ()),
        ("cline", {"autoApprove": ["get"], "description": "a", "type": "stdio"}, ()),
    ],
)
def test_a_key_that_may_matter_is_applied_or_named(machine, client, extra, unread):
    assert resolved(client, {"command": "run", **extra}, machine).unread == unread


def test_cursor_expands_a_tilde_in_arguments(machine):
    assert launch("cursor", {"command": "a", "args": ["~/b"]}, machine).args == (
        f"{machine.home}/b",
    )
