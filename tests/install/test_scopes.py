"""Scopes, installing again, and seeing through a gateway."""

import json
import shutil

import pytest

from tests.clients.support import members
from tests.install.support import (
    MODEL,
    config,
    entry,
    install,
    prepared,
    served,
    toml_entry,
    uninstall,
)
from tooltax.clients import Machine
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.install import prepare_uninstall, read_status
from tooltax.sources import SourceRequest, resolve

pytestmark = pytest.mark.usefixtures("unrehearsed")


def marked(mark):
    return entry(env={"MARK": mark})


def marks(installation):
    return {name: spec.launch.env["MARK"] for name, spec in served(installation).items()}


def names_in(path):
    return list(json.loads(path.read_text())["mcpServers"])


@pytest.mark.parametrize("scope", ["local", "project"])
def test_two_projects_keep_their_own_server_of_one_name(scope, project, home, monkeypatch):
    other = project.with_name("blog")
    (other / ".git").mkdir(parents=True)
    tables = {each: {"mcpServers": {"db": marked(each.name)}} for each in (project, other)}
    local = {each.as_posix(): table for each, table in tables.items() if scope == "local"}
    user = {"db": marked("user"), "web": marked("user")}
    files = [config("~/.claude.json", {"mcpServers": user, "projects": local})]
    files += [config(at / ".mcp.json", table) for at, table in tables.items() if not local]
    before = [file.read_bytes() for file in files]

    everywhere = install("claude-code")
    for folder in tables:
        monkeypatch.chdir(folder)
        assert marks(everywhere) == {"web": "user"}
        here = install("claude-code", scope=scope)
        assert here.gateway.name == f"tooltax-{scope}"
        assert (marks(here), marks(everywhere)) == ({"db": folder.name}, {"web": "user"})
    monkeypatch.chdir(home)
    assert marks(everywhere) == {"db": "user", "web": "user"}

    uninstall("claude-code", "user")
    for folder in tables:
        monkeypatch.chdir(folder)
        uninstall("claude-code")
    assert [file.read_bytes() for file in files] == before


def test_a_project_switches_off_a_server_or_tool_that_has_moved(project):
    path = config("~/.claude.json", {"mcpServers": {"db": entry(), "web": entry()}})
    installation = install("claude-code")
    off = {"projects": {project.as_posix(): {"disabledMcpServers": ["web"]}}}
    config(path, json.loads(path.read_text()) | off)
    config(".claude/settings.json", {"permissions": {"deny": ["mcp__db__drop"]}})
    config(".mcp.json", "{broken")
    (db,) = served(installation).values()
    assert (db.name, db.tool_filter.admits("drop"), db.tool_filter.admits("query")) == ("db", 0, 1)


def test_an_override_stays_while_it_would_uncover_what_it_overrides():
    config("~/.cursor/mcp.json", {"mcpServers": {"db": entry()}})
    config(".cursor/mcp.json", {"mcpServers": {"db": entry(), "web": entry()}})
    assert "Install --scope user first" in prepared("cursor", scope="project").staying["db"]


def test_an_entry_that_a_known_project_builds_on_stays(home):
    trust = f'[projects.{json.dumps(str(home / "blog"))}]\ntrust_level = "trusted"\n'
    config("~/.codex/config.toml", toml_entry("db") + toml_entry("web") + trust)
    config("~/blog/.codex/config.toml", "[mcp_servers.db]\nenabled = false\n")
    installation = prepared("codex")
    assert installation.cut.moved == ("web",)
    assert "builds on it" in installation.staying["db"]


def test_the_users_scope_neither_changes_nor_starts_a_projects_servers(project):
    config("~/.cursor/mcp.json", {"mcpServers": {"db": entry()}})
    theirs = entry()
    theirs["args"].append(f"--log={project / 'log'}")
    path = config(".cursor/mcp.json", {"mcpServers": {"web": theirs}})
    install("cursor")
    assert names_in(path) == ["web"] and not (project / "log").exists()


def test_a_scope_without_servers_points_to_the_one_that_has_some():
    config(".mcp.json", {"mcpServers": {"db": entry()}})
    with pytest.raises(TooltaxError, match="--scope project"):
        prepared("claude-code")


def test_installing_again_takes_in_new_servers_and_keeps_edits():
    path = config("~/.cursor/mcp.json", {"mcpServers": {"db": marked("one")}})
    first = install("cursor", access="read-only")
    assert prepared("cursor").changes_nothing
    record, policy = first.place.store.record, first.policy_path
    record.write_text(record.read_text().replace('"one"', '"two"'))
    policy.write_text(policy.read_text().replace("deny = []", 'deny = ["*vacuum"] # mine'))
    now = json.loads(path.read_text())
    now["mcpServers"]["web"] = marked("new")
    config(path, now)

    second = install("cursor")
    assert names_in(path) == ["tooltax"]
    assert marks(second) == {"db": "two", "web": "new"}
    assert (second.surface.policy.access, second.surface.policy.deny) == ("read-only", ("*vacuum",))
    uninstall("cursor")
    expected = {"mcpServers": {"db": marked("two"), "web": marked("new")}}
    assert path.read_text() == json.dumps(expected, indent=2) + "\n"


def test_an_entry_added_under_a_moved_name_wins_and_the_old_one_is_kept():
    path = config("~/.cursor/mcp.json", {"mcpServers": {"db": marked("old"), "web": marked("")}})
    installation = install("cursor")
    now = json.loads(path.read_text())
    now["mcpServers"]["db"] = marked("new")
    config(path, now)
    assert list(served(installation)) == ["web"]
    removal = uninstall("cursor")
    assert json.loads(path.read_text())["mcpServers"] == {"db": marked("new"), "web": marked("")}
    assert '"old"' in removal.superseded_path.read_text()


def test_a_client_is_read_through_its_gateway_and_never_with_it():
    by_hand = {"command": "uvx", "args": ["tooltax", "serve", "--client", "cursor"]}
    path = config("~/.cursor/mcp.json", {"mcpServers": {"db": entry(), "tooltax": by_hand}})
    installation = install("cursor")
    assert (installation.gateway.name, installation.cut.moved) == ("tooltax-2", ("db",))
    record = installation.place.store.record
    looped = json.loads(record.read_text())
    looped["entries"]["loop"] = installation.gateway.raw
    config(record, looped)
    for request in (SourceRequest(clients=("cursor",)), SourceRequest((str(path),))):
        assert [spec.name for spec in resolve(request).live] == ["db"]
    assert served(installation)["loop"].status == "skipped"


def test_a_gateway_that_is_switched_off_takes_its_servers_with_it():
    path = config("~/.cursor/mcp.json", {"mcpServers": {"db": entry()}})
    raw = install("cursor").gateway.raw
    config(path, {"mcpServers": {"tooltax": raw | {"disabled": True}}})
    assert members("cursor", Machine.current()) == {}


def test_a_projects_file_gets_nothing_from_pointing_at_a_record(project):
    config("~/.cursor/mcp.json", {"mcpServers": {"db": entry()}})
    installation = install("cursor")
    shutil.copytree(installation.place.config.path.parent, project / ".cursor")
    inventory = resolve(SourceRequest(clients=("cursor",)))
    assert (inventory.live, len(inventory.unapproved)) == ((), 1)
    with pytest.raises(TooltaxError, match="is a copy"):
        uninstall("cursor", "project")
    assert list(served(installation)) == ["db"]


def test_an_uninstall_names_the_overrides_that_it_uncovers(project):
    config("~/.claude.json", {"mcpServers": {"db": entry(), "web": entry()}})
    config(".mcp.json", {"mcpServers": {"db": entry()}})
    install("claude-code")
    install("claude-code", scope="project")
    assert [each.setup.profile.id for each in read_status(None, Meter(MODEL))] == ["claude-code"]
    assert not list(prepare_uninstall("claude-code", "project").uncovered)
    ((record, names),) = prepare_uninstall("claude-code").uncovered
    assert (record.project, names) == (project, ["db"])
