from itertools import combinations

import pytest
from hypothesis import given, settings, strategies as st

import tooltax
from benchmarks.plan import later_calls_without_search
from tests.planning.support import CALLS, CATALOG, MAIL, SHOP, keys, plan
from tests.strategies import wild_schemas
from tests.support import catalog_of, definition
from tooltax.clients import CLIENTS, ClientSetup
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.exposure import served_by
from tooltax.planning import GRANULARITIES
from tooltax.planning.read_write_hints import seems_to_read
from tooltax.planning.tiers import knapsack
from tooltax.surface import Surface


def test_without_usage_nothing_is_ranked_and_nothing_is_lost():
    made = plan()
    assert (made.policy.access, made.policy.mode) == ("read-write", "progressive")
    assert made.policy.eager == made.policy.listed == made.policy.confirm == made.removed == ()
    assert made.after.no_search is None
    assert made.worthwhile


def test_the_figures_are_the_audits():
    made, meter = plan(CALLS), Meter()
    assert made.before.tokens == meter.request(CATALOG.tools)
    assert made.after.tokens == served_by(CATALOG, made.policy, meter).tokens
    assert made.after.uncached > meter.cost(made.after.tokens).uncached  # A search is paid for.


def test_the_most_used_are_eager_and_the_next_listed():
    made = plan(CALLS | {"shop__get_nested": 35})
    assert (made.policy.eager, made.policy.listed) == (keys(0, 1, 2), keys(3, 4, 5))
    assert made.after.no_search == 890 / 926
    assert len(plan(dict.fromkeys(keys(*range(10)), 5)).policy.eager) == 5


def shown(made, model=None):
    """Counted afresh, from what the gateway would send."""
    surface, meter = Surface(made.estimator.catalog, made.policy), Meter(model)
    instructions = meter.texts([surface.instructions])[0]
    return meter.counter.total(surface.tools) - meter.overhead + instructions


@pytest.mark.parametrize("spare", [0, 60, 100, 400])
def test_a_budget_caps_all_that_is_shown_and_a_lossy_line_is_never_listed(spare):
    budget = shown(plan()) + spare
    made = plan(CALLS | {"shop__get_nested": 500}, budget=budget)
    assert made.estimator.shown(made.surface).total == shown(made) <= budget
    assert "shop__get_nested" not in made.policy.listed
    assert ("shop__get_nested" in made.policy.eager) == (spare == 400)
    assert bool(made.policy.listed) == bool(spare)


def test_a_budget_under_the_floor_names_the_floor():
    floor = shown(plan())
    with pytest.raises(TooltaxError, match=f"--budget {floor} or more"):
        plan(CALLS, budget=floor - 1)
    with pytest.raises(TooltaxError, match="for your own `eager`"):
        plan(CALLS, 'access = "read-write"\neager = ["shop__get_9"]', budget=floor)
    tiny = catalog_of(mail=MAIL[:1])
    with pytest.raises(TooltaxError, match=f"--budget {shown(plan(catalog=tiny))} or more"):
        plan(catalog=tiny, budget=0)


def test_a_budget_without_usage_keeps_what_fits_of_the_earlier_plan():
    first = plan(CALLS)
    made = plan(text=first.text, budget=shown(first) - 1)
    assert (made.policy.eager, made.policy.listed) == (keys(0, 1, 2), keys(3, 4))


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


def test_tools_for_which_a_description_has_no_room_become_eager():
    many = catalog_of(
        shop=[definition(f"tool_{n}_{'x' * 40}", SHOP[0]["description"]) for n in range(200)]
    )
    made = plan({tool.key: 1 for tool in many.tools[:30]}, catalog=many, budget=4000)
    assert (made.after.no_search, made.notices) == (1, [])
    assert made.policy.eager


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 40)), max_size=7), st.integers(1, 90))
def test_the_budget_buys_the_most_calls(items, room):
    values, weights = [value for value, _ in items], [weight for _, weight in items]
    chosen = knapsack(values, weights, room)
    subsets = (some for size in range(len(items) + 1) for some in combinations(items, size))
    best = max(sum(v for v, _ in some) for some in subsets if sum(w for _, w in some) <= room)
    assert sum(weights[at] for at in chosen) <= room
    assert sum(values[at] for at in chosen) == best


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
    assert (claude.policy.eager, claude.policy.listed) == (keys(0, 1, 2), ())
    assert (claude.before.no_search, claude.after.no_search) == (0, 800 / 891)
    assert not plan(setup=ClientSetup(CLIENTS["claude-code"])).worthwhile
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


def test_ten_favourites_mostly_need_no_search(data):
    catalog = tooltax.load(data / "catalogs")
    share, tokens = later_calls_without_search(catalog, Meter("gpt-5.5"), 750, seed=0)
    assert share > 0.5
    assert tokens <= 750
