"""The config of opencode 2."""

from tests.clients.support import named, offered

LOCAL = {"type": "local", "command": ["run"]}


def test_both_versions_servers_are_read(machine):
    nested = {"db": LOCAL | {"environment": {"A": "1"}}, "old": LOCAL | {"disabled": True}}
    config = {
        "mcp": {"timeout": {"startup": 1000}, "servers": nested, "web": LOCAL},
        "permissions": [{"action": "db_drop*", "resource": "*", "effect": "deny"}],
    }
    setup = named(machine.project / "any.json", machine, config)
    assert (setup.profile.id, setup.disabled) == ("opencode", ("old",))
    assert list(setup.servers) == ["db", "web"]
    assert setup.servers["db"].member.launch.env == {"A": "1"}
    assert offered(setup.servers["db"], "get", "drop") == "get"


def test_a_server_may_be_called_servers(machine):
    setup = named(machine.project / "opencode.json", machine, {"mcp": {"servers": LOCAL}})
    assert list(setup.servers) == ["servers"]
