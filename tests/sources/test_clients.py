"""Clients as sources, with real server processes: consent, sharing and faults."""

import asyncio

import pytest

import tooltax
from tests.clients.support import servers, write
from tests.support import definition, save_list
from tooltax.errors import TooltaxError
from tooltax.sources import SourceRequest, read, resolve


def keys(catalog):
    return [tool.key for tool in catalog]


def test_any_mix_keeps_its_order(project, server):
    saved = save_list(project / "db.json", [definition("saved")])
    config = write(project / "any.json", servers(db=server.entry | {"disabledTools": ["drop"]}))
    request = SourceRequest((str(saved), str(config)), command=tuple(server.command))
    reading = read(resolve(request))
    assert keys(reading.catalog)[:2] == ["db__saved", "db-any__get"]
    assert (len(reading.catalog), reading.setups, server.starts) == (4, (), 1)


def test_a_project_file_that_is_only_found_is_not_launched(project, server):
    path = write(project / ".mcp.json", servers(db=server.entry, web={"url": "http://localhost:1"}))
    for request in (SourceRequest(), SourceRequest(clients=("claude-code",))):
        inventory = resolve(request).approve(lambda file: False)
        assert [server.status for server in inventory.members] == ["skipped", "skipped"]
        with pytest.raises(TooltaxError, match=f"name it: {path}"):
            read(inventory)
    assert server.starts == 0


def test_a_yes_covers_one_file(project, server):
    trusted = write(project / ".mcp.json", servers(db=server.entry))
    write(project / ".cursor/mcp.json", servers(web="theirs"))
    reading = read(resolve(SourceRequest()).approve(lambda file: file.path == trusted))
    assert [server.status for server in reading.catalog.servers] == ["ok", "skipped"]
    assert [setup.profile.id for setup in reading.setups] == ["claude-code", "cursor"]


def test_naming_the_file_is_consent(project, server):
    write(project / ".mcp.json", servers(db=server.entry))
    inventory = resolve(SourceRequest((".mcp.json", "./.mcp.json"), clients=("claude-code",)))
    assert (inventory.unapproved, len(inventory.setups)) == ((), 1)
    assert keys(read(inventory).catalog) == ["db__get", "db__drop"]


def test_the_question_shows_the_commands_and_no_secret(project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-hunter2")
    entry = {"command": "run\x1b[2J", "args": ["--to", "${MY_TOKEN}"], "env": {"MODE": "a"}}
    write(project / ".mcp.json", servers(db=entry))
    text = resolve(SourceRequest()).unapproved[0].describe()
    assert "--to [redacted], setting MODE, with your MY_TOKEN" in text
    assert "\x1b" not in text


def test_clients_stay_apart_and_a_shared_server_starts_once(home, project, server):
    write(home / ".claude.json", servers(db=server.entry))
    write(home / ".cursor/mcp.json", servers(db=server.entry, twin=server.entry))
    write(home / ".gemini/settings.json", servers(db=server.entry | {"excludeTools": ["drop"]}))
    done = []
    reading = read(resolve(SourceRequest()), on_done=lambda each: done.append(each.name))
    assert {setup.profile.id: keys(setup.own(reading.catalog)) for setup in reading.setups} == {
        "claude-code": ["db__get", "db__drop"],
        "cursor": ["db__get", "db__drop", "twin__get", "twin__drop"],
        "gemini": ["db-gemini__get"],
    }
    assert reading.setups[2].tool_name(reading.catalog.get("db-gemini__get")) == "mcp_db_get"
    assert (server.starts, done) == (1, ["db", "twin", "db-gemini"])


def test_a_fault_costs_only_its_entry_or_its_client(home, project, server):
    write(home / ".claude.json", servers(db=server.entry, bad={"args": 1}, gone="no-such-program"))
    write(home / ".cursor/mcp.json", "{")
    reading = read(resolve(SourceRequest()))
    statuses = {server.name: server.status for server in reading.catalog.servers}
    assert statuses == {"db": "ok", "bad": "failed", "gone": "failed", "cursor": "failed"}
    assert len(reading.problems()) == 3
    with pytest.raises(TooltaxError, match="line 1"):
        resolve(SourceRequest(clients=("cursor",)))


def test_disabled_servers_are_named_and_are_no_fault(project, server):
    config = servers(db=server.entry, web={"command": "run", "disabled": True})
    reading = read(resolve(SourceRequest((str(write(project / "any.json", config)),))))
    assert not reading.catalog.partial
    assert "switched off: web" in reading.notices[0]


@pytest.mark.parametrize(
    ("clients", "message"), [((), "No installed client"), (("zed",), r"zed[/\\]settings\.json")]
)
def test_no_client_is_installed(project, clients, message):
    with pytest.raises(TooltaxError, match=message):
        resolve(SourceRequest(clients=clients))


def test_load_works_inside_a_running_event_loop(project, server):
    async def as_in_a_notebook():
        return tooltax.load(write(project / "any.json", servers(db=server.entry)))

    assert keys(asyncio.run(as_in_a_notebook())) == ["db__get", "db__drop"]
