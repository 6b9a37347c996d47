"""URLs, commands and examples. Nothing here is launched or fetched."""

import shlex

import pytest

from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest, resolve


def spec_of(*sources, **request):
    (spec,) = resolve(SourceRequest(sources, **request)).live
    return spec


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("npx -y @playwright/mcp@latest", "playwright"),
        ("npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /tmp", "filesystem"),
        ("uvx --from mcp-server-git==1.2 mcp-server-git", "git"),
        ("uvx mcp-server-time==1.2", "time"),
        ("docker run -i --rm -e TOKEN=hunter2 ghcr.io/github/github-mcp-server:1", "github"),
        ("env KEY=hunter2 python3.12 -m weather_mcp hunter2", "weather"),
        ("node weather/dist/index.js", "weather"),
        (r"'C:\Program Files\Notes\notes-mcp.exe' hunter2", "notes"),
        ("python server.py", "server"),
        ("npx --token hunter2 some-server", "npx"),
        ("python -c 'key = \"hunter2\"'", "python"),
    ],
)
def test_a_command_is_named_by_what_it_starts(command, name):
    assert spec_of(command=tuple(shlex.split(command))).name == name


def test_a_command_inherits_the_environment(monkeypatch):
    monkeypatch.setenv("SOME_SETTING", "1")
    assert spec_of(command=("run",)).launch.inherited["SOME_SETTING"] == "1"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://me:hunter2@hunter2.mcp.example.com/hunter2?key=hunter2", "example"),
        ("HTTPS://mcp.example.co.uk", "example"),
        ("http://localhost:8000/mcp", "localhost"),
        ("http://127.0.0.1:8000/mcp", "localhost"),
        ("http://[::1]:8000/mcp", "localhost"),
    ],
)
def test_a_url_is_named_by_its_owner(url, name):
    assert spec_of(url).name == name


def test_headers():
    spec = spec_of("https://example.com", headers=("Authorization: Bearer a:b ", "X-Team:1"))
    assert spec.launch.headers == {"Authorization": "Bearer a:b", "X-Team": "1"}


@pytest.mark.parametrize(
    ("sources", "header", "message"),
    [
        (["https://example.com"], "Bearer hunter2", "Name: value"),
        (["https://example.com"], "A: hunter2\r\nB: 2", "on one line"),
        (["https://example.com", "https://example.org"], "A: hunter2", "several hosts"),
        (["example:orders"], "A: hunter2", "no source is one"),
    ],
)
def test_a_header_that_cannot_be_sent_is_refused_unseen(sources, header, message):
    with pytest.raises(TooltaxError, match=message) as caught:
        spec_of(*sources, headers=(header,))
    assert "hunter2" not in str(caught.value)


def test_an_example_gets_its_settings_as_its_own(monkeypatch):
    monkeypatch.setenv("TOOL_COUNT", "7")
    monkeypatch.delenv("ORDERS_ACCESS", raising=False)
    launch = spec_of("example:shards", "example:shards").launch
    assert (launch.args, launch.env) == (("-m", "tooltax.examples", "shards"), {"TOOL_COUNT": "7"})
