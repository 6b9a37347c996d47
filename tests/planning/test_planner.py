import asyncio
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.plan import Current, draw_sessions, simulate
from tests.planning.support import CALLS, CATALOG, MAIL, READS, SHOP, keys, plan
from tests.strategies import wild_schemas
from tests.support import catalog_of, definition
from tooltax.clients import CLIENTS, ClientSetup
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import served_by
from tooltax.planning.granularity import GRANULARITIES
from tooltax.planning.read_write_hints import seems_to_read
from tooltax.policy import Override, Policy
from tooltax.sessions.call_counts import SessionUse
from tooltax.surface import Surface


def test_without_usage_every_tool_is_named_and_nothing_is_lost():
    made = plan()
    assert (made.policy.access, made.policy.mode) == ("read-write", "progressive")
    assert (made.policy.named, made.policy.confirm, made.removed) == (("*",), (), ())
    assert len(made.after.ready) == len(CATALOG)
    assert made.after.no_search is None
    assert made.worthwhile


def test_the_figures_are_the_audits():
    made, meter = plan(CALLS), Meter()
    assert made.before.tokens == meter.request(CATALOG.tools)
    assert made.after.tokens == served_by(CATALOG, made.policy, meter).tokens


def test_a_frequent_write_is_eager_and_a_rare_one_is_not():
    made = plan(CALLS | {"shop__delete_order": 400, "mail__send_mail": 1})
    assert "shop__delete_order" in made.policy.eager
    assert "mail__send_mail" not in made.policy.eager
    assert made.after.no_extra_turn > 0.9


def test_only_a_history_can_hide_a_tool():
    other = [definition(f"other_{n}", SHOP[0]["description"]) for n in range(5)]
    made = plan(CALLS, catalog=catalog_of(shop=SHOP, mail=MAIL, other=other))
    assert "other__*" in made.policy.named
    assert "mail__list_mail" not in made.after.ready


def test_the_forecast_follows_the_sessions():
    sessions = [SessionUse("codex", 60, {"shop__get_0": 8}), SessionUse("codex", 20, {})]
    forecast = plan({"shop__get_0": 8}, history={"sessions": sessions}).estimator.forecast
    assert (forecast.requests, forecast.calls) == (40, pytest.approx(4))
    assert 0.4 < forecast.uses["shop__get_0"].chance <= 0.5


def test_one_call_counts_for_little_where_no_rare_tool_is_called_again():
    scattered = {f"shop__get_{n}": 1 for n in range(20)}
    returning = scattered | {f"shop__get_{n}": 2 for n in range(10, 20)}

    def against_an_uncalled_tool(calls):
        uses = plan(calls).estimator.forecast.uses
        return uses["shop__get_0"].calls / uses["shop__get_23"].calls

    assert against_an_uncalled_tool(scattered) < 1.2 < 3 < against_an_uncalled_tool(returning)


def test_results_are_clipped_only_where_that_pays_and_never_in_a_users_own_policy():
    history = {"result_tokens": {"shop__get_0": [40_000], "shop__get_1": [6_300]}}
    made = plan(CALLS, history=history)
    assert made.policy.results == 5000
    assert made.policy.tools == {"shop__get_1": Override(results="compact")}
    old = plan(CALLS, 'access = "read-write"', history=history)
    assert (old.policy.results, old.policy.tools) == ("raw", {})
    assert made.after.bill < old.after.bill / 2
    assert plan(CALLS, setup=ClientSetup(CLIENTS["codex"])).policy.results == "raw"


def test_results_follow_new_usage_and_another_model_until_the_user_sets_them():
    history = {"result_tokens": {"shop__get_1": [6_300]}}
    first = plan().text
    later = plan(CALLS, first, history=history)
    assert later.policy.tools == {"shop__get_1": Override(results="compact")}
    assert plan(CALLS, later.text, history=history).text == later.text
    deleted = later.text.replace('[tools.shop__get_1]\nresults = "compact"', "")
    assert plan(CALLS, plan(CALLS, deleted).text, history=history).policy.tools == {}
    assert plan(text=first, model="qwen3:4b").policy.results == "raw"
    chosen = first.replace("results = 5000", "results = 900")
    assert plan(text=plan(text=chosen).text, model="qwen3:4b").policy.results == 900


def test_under_a_budget_results_are_clipped_only_if_read_result_earns_its_room():
    history = {"result_tokens": {"shop__get_0": [400_000]}}
    settings = [plan(CALLS, history=history, budget=floor() + n).policy.results for n in (0, 400)]
    assert settings == ["compact", 5000]


@pytest.mark.parametrize(("count", "model"), [(128, None), (129, "qwen3:4b")])
def test_no_more_tools_are_listed_than_the_client_takes(count, model):
    many = catalog_of(shop=[definition(f"get_{n}") for n in range(count)])
    made = plan(catalog=many, setup=ClientSetup(CLIENTS["vscode"]), model=model)
    assert made.after.tools <= 100
    assert len(made.surface.mode.named) + len(made.policy.eager) == count


@pytest.mark.parametrize(
    ("model", "mode"),
    [("smollm2:1.7b", "static"), ("smollm2:360m", "static"), ("llama3.3:70b", "progressive")],
)
def test_a_small_model_gets_whole_tools(model, mode):
    large = [definition(f"get_{n}", SHOP[0]["description"] * 9) for n in range(150)]
    assert plan(catalog=catalog_of(shop=large), model=model).policy.mode == mode


def test_brief_mode_keeps_a_frequent_write_whole():
    made = plan(CALLS | {"shop__delete_order": 900}, mode="brief")
    assert "shop__delete_order" in made.policy.eager
    assert made.policy.listed == made.policy.named == ()
    assert made.after.tokens < made.before.tokens


def test_sessions_through_the_real_surface_cost_less_than_with_all_or_no_tools_shown():
    calls, meter = CALLS | {"shop__delete_order": 300}, Meter()
    sessions = draw_sessions(calls, dict.fromkeys(calls, ("Done.",)), 5, random.Random(0))
    planned = plan(calls).policy

    def run(policy):
        gateway = Current(CATALOG, policy)
        return asyncio.run(
            simulate(gateway, CATALOG, sessions, meter, lambda text: meter.texts([text])[0])
        )

    _, bill, no_extra_turn = run(planned)
    assert no_extra_turn >= 0.9
    for mode in ("static", "progressive"):
        assert bill < run(replace(planned.without_tiers(), mode=mode))[1]


def shown(made, model=None):
    """Counted afresh, from what the gateway would send."""
    surface, meter = Surface(made.estimator.catalog, made.policy), Meter(model)
    instructions = meter.texts([surface.instructions])[0]
    return meter.counter.total(surface.tools) - meter.overhead + instructions


def floor():
    meter, surface = Meter(), Surface(CATALOG, Policy("read-write"))
    return (
        meter.counter.total(surface.tools) - meter.overhead + meter.texts([surface.instructions])[0]
    )


@pytest.mark.parametrize("spare", [0, 60, 100, 400])
def test_a_budget_caps_all_that_is_shown_and_names_come_first(spare):
    calls, budget = CALLS | {"shop__get_nested": 500, "shop__delete_order": 300}, floor() + spare
    made = plan(calls, budget=budget)
    assert made.estimator.shown(made.surface).total == shown(made) <= budget
    assert "shop__get_nested" not in made.policy.listed
    assert ("shop__get_0" in made.after.ready) == bool(spare)
    if made.policy.eager or made.policy.listed:
        assert made.after.ready == plan(calls).after.ready


def test_a_budget_under_the_floor_names_the_floor():
    with pytest.raises(TooltaxError, match=f"--budget {floor()} or more"):
        plan(CALLS, budget=floor() - 1)
    with pytest.raises(TooltaxError, match="for your own `eager`"):
        plan(CALLS, 'access = "read-write"\neager = ["shop__get_9"]', budget=floor())
    tiny = catalog_of(mail=MAIL[:1])
    least = shown(plan(text='access = "read-write"', catalog=tiny))
    with pytest.raises(TooltaxError, match=f"--budget {least} or more"):
        plan(catalog=tiny, budget=0)


def test_a_budget_also_caps_the_names_that_a_deferring_client_loads():
    many = catalog_of(shop=[definition(f"tool_{n}") for n in range(200)])
    claude = ClientSetup(CLIENTS["claude-code"])
    for budget, mode in ((750, "progressive"), (5000, "static")):
        made = plan({"shop__tool_7": 9}, catalog=many, setup=claude, budget=budget)
        assert (made.policy.mode, made.after.no_search) == (mode, 1)
        assert made.after.tokens <= budget
    cursor = plan(
        {"shop__tool_7": 9}, catalog=many, setup=ClientSetup(CLIENTS["cursor"]), budget=750
    )
    assert (cursor.policy.mode, cursor.policy.eager + cursor.policy.listed) == ("progressive", ())


def test_no_more_tools_are_listed_than_a_description_has_room_for():
    many = catalog_of(
        shop=[
            definition(f"tool_{n}_{'x' * 40}", SHOP[0]["description"], (), READS)
            for n in range(200)
        ]
    )
    made = plan({tool.key: 50 for tool in many.tools[:30]}, catalog=many)
    assert (made.after.no_search, made.notices) == (1, [])


def test_removal_is_told_apart_from_deferral():
    made = plan(access="read-only")
    assert {tool.name for tool in made.removed} == {"delete_order", "list_mail", "send_mail"}
    assert made.saved_by_removal == Meter().total(made.removed)
    assert made.saved_by_deferral > 0 == plan().saved_by_removal


def test_a_small_catalog_is_left_alone():
    made = plan({"mail__send_mail": 9}, catalog=catalog_of(mail=MAIL))
    assert (made.policy.mode, made.policy.eager, made.worthwhile) == ("static", (), False)


def test_a_client_that_defers_gets_marks_if_it_takes_them():
    claude = plan(CALLS, setup=ClientSetup(CLIENTS["claude-code"]))
    assert (claude.policy.mode, claude.policy.always_load) == ("static", True)
    assert (claude.policy.eager[:3], claude.policy.listed) == (keys(0, 1, 2), ())
    assert claude.before.no_search == 0 < 0.9 < claude.after.no_search < 1
    cursor = plan(CALLS, setup=ClientSetup(CLIENTS["cursor"]))
    assert (cursor.policy.mode, cursor.policy.eager, cursor.worthwhile) == ("static", (), False)
    assert plan(CALLS, setup=ClientSetup(CLIENTS["gemini"])).policy.mode == "progressive"


def test_guesses_do_nothing_until_confirmed():
    made = plan(access="read-only")
    assert {one.tool.name: one.reads for one in made.guesses} == {
        "list_mail": True,
        "send_mail": False,
    }
    assert made.policy.read_only == made.policy.writes == ()
    confirmed = plan(text=made.text.replace('# "mail__list_mail"', '"mail__list_mail"'))
    assert {tool.name for tool in confirmed.removed} == {"delete_order", "send_mail"}
    assert confirmed.text.count("mail__list_mail") == confirmed.text.count("mail__send_mail") == 1


@pytest.mark.parametrize(
    ("name", "description", "parameter", "reads"),
    [
        ("extract", "Extract content from pages.", "urls", True),
        ("wiki", "Retrieves wiki pages.", "id", True),
        ("search_notes", "Searches notes. Set a limit to get fewer.", "query", True),
        ("extract", "Extract an archive.", "path", False),
        ("queue", "Retrieves the next job and removes it.", "id", False),
        ("artifact", "Retrieve an artifact.", "destinationPath", False),
        ("search_feedback", "Send feedback on a search.", "id", False),
        ("query", "Queries the database.", "sql", False),
        ("query", "Takes any SQL.", "query", False),
        ("frob", "", "id", False),
    ],
)
def test_a_read_is_guessed_only_where_nothing_speaks_against_it(
    name, description, parameter, reads
):
    (tool,) = catalog_of(s=[definition(name, description, **{parameter: "string"})])
    assert seems_to_read(tool) is reads


@settings(max_examples=25)
@given(
    st.dictionaries(st.text(min_size=1, max_size=8), wild_schemas, min_size=1, max_size=6),
    st.sampled_from([None, *GRANULARITIES]),
)
def test_any_names_and_schemas_give_a_policy_that_loses_nothing(schemas, granularity):
    tools = [{"name": f"t{name}t", "inputSchema": schema} for name, schema in schemas.items()]
    catalog = catalog_of(**{"odd server": tools})
    calls = {tool.key: 1 for tool in catalog}
    made = plan(calls, catalog=catalog, mode="progressive", granularity=granularity)
    assert made.removed == ()
    assert plan(calls, made.text, catalog, granularity=granularity).text == made.text
