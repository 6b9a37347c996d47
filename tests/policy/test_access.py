import pytest

from tests.support import catalog_of, definition
from tests.surface.support import (
    READS,
    TRACKER,
    WRITE,
    enum,
    names,
    outcome,
    refusal,
    shown,
    surface_of,
)
from tooltax.catalog import Catalog, Server, Tool, ToolFilter
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.surface import Search, Surface

ONE = {"id": "1"}
NEW = {"repo": "r", "title": "t"}


@pytest.mark.parametrize(
    ("policy", "read", "add", "delete"),
    [
        ("", "allow", "off", "off"),
        (WRITE, "allow", "allow", "allow"),
        (WRITE + "deny = ['*DELETE*']", "allow", "allow", "unknown"),
        (WRITE + "deny = ['delete_*']", "allow", "allow", "unknown"),
        (WRITE + "deny = ['T__Delete_Issue']", "allow", "allow", "unknown"),
        (WRITE + "deny = ['@write']", "allow", "unknown", "unknown"),
        (WRITE + "confirm = ['@destructive']", "allow", "allow", "confirm"),
        (WRITE + "confirm = ['t__@write']", "allow", "confirm", "confirm"),
        (WRITE + "confirm = ['other__@write']", "allow", "allow", "allow"),
        (WRITE + "confirm = ['@open-world']", "confirm", "confirm", "confirm"),
        (WRITE + "allow = []", "unknown", "unknown", "unknown"),
        (WRITE + "allow = ['@read', 'create_issue']", "allow", "allow", "unknown"),
        (WRITE + "allow = ['*']\ndeny = ['delete_issue']", "allow", "allow", "unknown"),
        ("allow = ['*']\nconfirm = ['*']", "confirm", "off", "off"),
        ("read_only = ['create_issue']", "allow", "allow", "off"),
        ("read_only = ['*']\nwrites = ['get_issue', 'delete_*']", "off", "allow", "off"),
    ],
)
def test_the_order_is_deny_allow_access_confirm(policy, read, add, delete):
    surface = surface_of(policy)
    calls = {"get_issue": ONE, "create_issue": NEW, "delete_issue": ONE}
    outcomes = {name: outcome(surface, name, arguments) for name, arguments in calls.items()}
    assert list(outcomes.values()) == [read, add, delete]
    for name, result in outcomes.items():
        callable_ = result in ("allow", "confirm")
        assert (name in names(surface_of(f"mode = 'static'\n{policy}"))) == callable_
        assert bool(surface.reachable.matching(name)) == callable_
        assert bool(surface.searchable.matching(name)) == (result != "unknown")


def test_the_read_tool_carries_no_write():
    surface = surface_of(WRITE)
    error = refusal(surface, "call_read_tool", {"name": "delete_issue", "arguments": ONE})
    assert "Use call_write_tool" in str(error)


def test_a_switched_off_call_gives_the_flag_and_a_denied_one_nothing():
    assert "--access read-write" in str(refusal(surface_of(), "delete_issue", ONE))
    surface = surface_of(WRITE + "deny = ['delete_issue']")
    assert "delete_issue" not in str(refusal(surface, "delete_isue"))
    assert "delete_issue" not in surface.replies.text(Search("delete_issue"), surface.catalog)


@pytest.mark.parametrize(
    ("entry", "tool", "arguments", "expected"),
    [
        ("t__labels:delete", "labels", {"action": "delete"}, "denied"),
        ("t__labels:delete", "labels", {"action": " DELETE"}, "denied"),
        ("t__labels:delete", "labels", {"action": "list", "Action": "delete"}, "denied"),
        ("t__labels:delete", "labels", {"action": ["list", "delete"]}, "denied"),
        ("t__labels:delete", "labels", {"action": {"a": 1}}, "denied"),
        ("t__labels:delete", "labels", {"action": "list", "label": "delete"}, "allow"),
        ("*:DEL*", "labels", {"action": "delete"}, "denied"),
        ("*delete*", "labels", {"action": "delete"}, "allow"),
        ("cache:purge", "cache", {}, "denied"),
        ("cache:purge", "cache", {"method": None}, "denied"),
        ("cache:purge", "cache", {"method": "stats"}, "allow"),
        ("cache:stats", "cache", {}, "allow"),
        ("hooks:drop", "hooks", {}, "denied"),
        ("*:delete", "hooks", {}, "allow"),
        ("board:wipe", "board", {"command": "Wipe"}, "denied"),
        ("board:wipe*", "board", {"command": "wipe all"}, "denied"),
        ("board:wipe", "board", {"command": "show"}, "allow"),
        ("list_issues:closed", "list_issues", {"repo": "r", "state": "closed"}, "denied"),
    ],
)
def test_one_operation_can_be_denied(entry, tool, arguments, expected):
    assert outcome(surface_of(WRITE + f"deny = ['{entry}']"), tool, arguments) == expected


def test_a_denied_operation_vanishes_and_its_default_with_it():
    surface = surface_of(WRITE + "mode = 'static'\ndeny = ['cache:purge', 'hooks:*']")
    assert shown(surface, "cache")["inputSchema"] == {
        "type": "object",
        "properties": {"method": enum("stats")},
        "required": ["method"],
    }
    assert "hooks" not in names(surface)


def test_a_selector_under_a_root_union_is_guarded():
    branches = [{"properties": {"op": {"const": name}}} for name in ("get", "drop")]
    tool = {"name": "x", "inputSchema": {"type": "object", "oneOf": branches}}
    surface = surface_of(WRITE + "deny = ['*:drop']", s=[tool])
    assert [outcome(surface, "x", {"op": op}) for op in ("get", "drop")] == ["allow", "denied"]


def test_one_operation_can_be_granted():
    surface = surface_of("read_only = ['labels:list', 'board:show']\neager = ['labels']")
    labels = shown(surface, "labels")
    assert labels["inputSchema"]["properties"]["action"]["enum"] == ["list"]
    assert labels["annotations"] == READS
    assert outcome(surface, "labels", {"action": "list"}) == "allow"
    assert outcome(surface, "labels", {"action": "create"}) == "off"
    assert outcome(surface, "board", {"command": "show"}) == "allow"
    assert outcome(surface, "board", {"command": "show", "COMMAND": "wipe"}) == "off"


def test_a_lesser_parameter_grants_nothing():
    tool = definition("x", action="string", view=enum("list", "grid"))
    surface = surface_of("read_only = ['x:list']", s=[tool])
    assert outcome(surface, "x", {"action": "delete", "view": "list"}) == "off"


def test_only_the_named_operation_is_confirmed():
    surface = surface_of(WRITE + "confirm = ['labels:delete']")
    verdicts = [
        outcome(surface, "labels", {"action": operation}) for operation in ("list", "delete")
    ]
    assert verdicts == ["allow", "confirm"]


def test_a_bare_name_restricts_everywhere_and_grants_nowhere():
    surface = surface_of(WRITE + "deny = ['delete_issue']", a=TRACKER, b=TRACKER)
    assert {outcome(surface, f"{name}__delete_issue", ONE) for name in "ab"} == {"unknown"}
    for key in ("allow", "read_only"):
        with pytest.raises(TooltaxError, match="bare name 'labels:list'"):
            surface_of(f"{key} = ['labels:list']", a=TRACKER, b=TRACKER)


@pytest.mark.parametrize("entry", ["deny = ['a__remove_issue']", "confirm = ['a__labels:remove']"])
def test_a_guard_that_no_longer_matches_makes_its_server_read_only(entry):
    surface = surface_of(WRITE + entry, a=TRACKER, b=TRACKER)
    assert "corrects the policy" in str(refusal(surface, "a__delete_issue", ONE))
    assert (
        outcome(surface, "a__get_issue", ONE) == outcome(surface, "b__delete_issue", ONE) == "allow"
    )
    assert [line[:14] for line in surface.notices] == ["a is read-only"]


def test_the_decision_follows_the_current_listing():
    waiting = Catalog((Server("a", status="failed", error="timed out"), Server("b")))
    surface = Surface(waiting, Policy(deny=("a__delete_issue",), eager=("a__x",)))
    assert surface.notices == []
    assert "a is unavailable: timed out" in str(refusal(surface, "a__get_issue", ONE))

    surface = surface.with_server(Server.from_definitions("a", TRACKER))
    assert outcome(surface, "get_issue", ONE) == "allow"

    now_writing = definition("get_issue", id="string")
    assert surface.decide(Tool("a", now_writing), ONE).verdict == "off"
    surface = surface.with_server(Server.from_definitions("a", [now_writing]))
    assert outcome(surface, "get_issue", ONE) == "off"


def test_a_clients_filter_denies_without_looking_like_a_rename():
    policy = Policy(access="read-write", deny=("t__delete_issue", "t__gone"))
    filters = {"t": ToolFilter(exclude=("*_issue", "gone"))}
    surface = Surface(catalog_of(t=TRACKER), policy, filters=filters)
    assert outcome(surface, "create_issue", NEW) == "unknown"
    assert outcome(surface, "cache") == "allow"
    assert not surface.notices


def test_a_filter_of_included_tools_does_not_excuse_a_misspelt_deny():
    policy, filters = Policy("read-write", deny=("t__cashe",)), {"t": ToolFilter(("cache",))}
    surface = Surface(catalog_of(t=TRACKER), policy, filters=filters)
    assert "'t__cashe', which matches no tool" in surface.notices[0]


def test_colliding_keys_pass_no_guard():
    servers = {"a": [definition("b__c", hints=READS), definition("d")], "a__b": [definition("c")]}
    surface = surface_of("read_only = ['a__*']", **servers)
    assert outcome(surface, "a__d") == "allow"
    assert outcome(surface, "a__b__c") == "off"
    assert outcome(surface, "b__c") == "unknown"
    assert "Rename one of the two servers" in surface.notices[0]


def test_a_grant_does_not_reach_a_name_that_differs_in_case():
    surface = surface_of("read_only = ['s__run']", s=[definition("run"), definition("Run")])
    assert [outcome(surface, name) for name in ("run", "Run")] == ["allow", "off"]
    surface = surface_of("read_only = ['s__*']", s=[definition("x")], S=[definition("x")])
    assert [outcome(surface, name) for name in ("s__x", "S__x")] == ["allow", "off"]


def test_a_name_listed_twice_gets_the_worse_hints():
    assert outcome(surface_of(s=[definition("x", hints=READS), definition("x")]), "x") == "off"


def test_the_user_is_told_what_is_hidden_and_what_is_unconfirmed():
    surface = surface_of(a=TRACKER, b=[definition("x")])
    assert [len(server.tools) for server in surface.switched_off.servers] == [6, 1]
    assert "hides 7 tools" in surface.notices[0] and "no tools: b." in surface.notices[1]
    assert surface.unconfirmed_destructive == []
    surface = surface_of(WRITE + "confirm = ['delete_issue', 'cache:*', 'labels:delete']")
    assert [tool.name for tool in surface.unconfirmed_destructive] == ["board", "hooks", "labels"]


def test_a_wide_pattern_leaves_a_reading_tools_filter_optional():
    surface = surface_of("deny = ['*:secret*']", s=[definition("x", hints=READS, action="string")])
    assert outcome(surface, "x", {}) == "allow"
    assert outcome(surface, "x", {"action": "secrets"}) == "denied"


@pytest.mark.parametrize(
    ("policy", "server", "expected"),
    [
        ("deny = ['old__delete_issue']", "new", "unknown"),
        ("deny = ['old__*delete*']", "new", "unknown"),
        ("confirm = ['old__delete_issue']", "new", "confirm"),
        ("confirm = ['jira__@destructive']", "Jira-work", "confirm"),
        ("deny = ['my-jira__*']", "myjira", "unknown"),
        ("deny = ['old__*']\neager = ['old__get_issue']", "new", "unknown"),
        ("[tools.old__delete_issue]\nfixed = { id = '1' }", "new", "unknown"),
        ("deny = ['old__delete_issue']\neager = ['new__get_issue']", "new", "unknown"),
        ("deny = ['old__delete_issue', 'new__cache']", "new", "allow"),
        ("deny = ['old__delete_repository']", "new", "allow"),
        ("deny = ['github__*']", "git", "allow"),
    ],
)
def test_a_guard_of_an_absent_server_holds_where_it_could_be_meant(policy, server, expected):
    surface = surface_of(WRITE + policy, **{server: TRACKER, "other": [definition("x")]})
    assert outcome(surface, f"{server}__delete_issue", ONE) == expected
    assert outcome(surface, "other__x") == "allow"
    told = "matches no tool" if expected == "allow" else f"{server} may be a renamed server"
    assert told in surface.notices[0]


def test_an_absent_servers_operation_stays_denied_and_its_grant_lapses():
    surface = surface_of(WRITE + "deny = ['old__labels:delete']\nread_only = ['old__cache']")
    verdicts = [
        outcome(surface, "labels", {"action": operation}) for operation in ("list", "delete")
    ]
    assert verdicts == ["allow", "denied"] and not surface.resolve("cache").decision.read_only


@pytest.mark.parametrize("policy", ["deny = ['Vault__*']", "allow = ['mail__get_*']"])
def test_a_server_that_is_left_nothing_is_not_named(policy):
    surface = surface_of(policy, mail=TRACKER, vault=TRACKER)
    for told in (surface.instructions, shown(surface, "find_tools")["description"]):
        assert "mail" in told and "vault" not in told
