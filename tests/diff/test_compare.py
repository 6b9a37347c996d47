import json
import random

import pytest
from hypothesis import given, strategies as st

from tests.strategies import wild_schemas
from tests.support import catalog_of, definition
from tooltax import load
from tooltax.catalog import Catalog, Server
from tooltax.cost import Meter
from tooltax.diff import GrowthLimit, compare
from tooltax.diff.changes import text_difference
from tooltax.diff.snapshots import snapshot_of
from tooltax.errors import TooltaxError
from tooltax.report.diff import render_diff
from tooltax.report.terminal import to_text
from tooltax.sources import parse_saved

GET = definition("get_user", "Get a user by id.", ["id"], id="string")
LIST = definition("list_teams", "List the teams of an organization.", org="string")
PING = definition("ping", "Check that the service is up.")


def kinds(diff):
    return [(change.kind, change.tool) for change in diff.changes]


def stored(catalog):
    return parse_saved(json.dumps(snapshot_of(catalog)), "snapshot")


def test_added_removed_and_their_tokens_add_up(diff_of, meter):
    diff = diff_of([GET, LIST], [LIST, PING])
    assert kinds(diff) == [("removed", "get_user"), ("added", "ping")]
    assert [change.breaking for change in diff.changes] == [True, False]
    assert diff.tokens == (meter.counter.total([GET, LIST]), meter.counter.total([LIST, PING]))
    assert sum(change.growth for change in diff.changes) == diff.tokens.growth


def test_only_the_tools_that_moved_are_reordered(diff_of):
    diff = diff_of([GET, LIST, PING], [PING, GET, LIST])
    assert kinds(diff) == [("reordered", "ping")]
    assert not diff.breaking


@pytest.mark.parametrize(
    "new",
    [
        GET | {"name": "fetch_account"},
        GET | {"name": "getUser", "description": "Returns one user."},
        definition("get_user_v2", "Get a user by id, with teams.", id="string", teams="boolean"),
    ],
)
def test_a_rename_is_found_and_breaks(diff_of, new):
    (change,) = diff_of([GET, LIST], [LIST, new]).changes
    assert (change.kind, change.tool, change.new_name) == ("renamed", "get_user", new["name"])
    assert change.breaking


@pytest.mark.parametrize(
    "new",
    [
        [GET | {"name": "delete_user", "description": "Delete a user by id."}],
        [GET | {"name": "delete_user", "description": "Erase a user by id."}],
        [GET | {"name": "get_team", "description": "Get a team by id."}],
        [GET | {"name": "a"}, GET | {"name": "b"}],
        [definition("user", "Get a user by id.", ["op"], id="string", op={"enum": ["get", "ban"]})],
    ],
    ids=["other verb", "other effect", "other noun", "two heirs", "merged"],
)
def test_a_mere_likeness_is_no_rename(diff_of, new):
    assert {kind for kind, _ in kinds(diff_of([GET], new))} == {"removed", "added"}


def test_numbered_tools_are_renamed_each_to_its_own(diff_of):
    def shards(prefix, numbers):
        return [definition(f"{prefix}_{n:03d}", f"Search shard {n}.", q="string") for n in numbers]

    changes = diff_of(shards("shard", range(300)), shards("find", range(300))).changes
    assert [change.new_name for change in changes] == [f"find_{n:03d}" for n in range(300)]
    other = diff_of(shards("shard", [1, 2]), shards("shard", [1, 3]))
    assert kinds(other) == [("removed", "shard_002"), ("added", "shard_003")]


def test_servers_pair_by_name_unless_each_side_has_one(meter):
    assert not compare(catalog_of(old=[GET]), catalog_of(new=[GET]), meter).changes
    diff = compare(catalog_of(a=[GET], b=[LIST]), catalog_of(c=[LIST], a=[GET]), meter)
    assert {(change.kind, change.server) for change in diff.changes} == {
        ("added", "c"),
        ("removed", "b"),
    }


def test_instructions_and_repeated_names_are_compared(meter, diff_of):
    old, new = (Catalog((Server("s", instructions=text),)) for text in ("Be brief", "Be bold"))
    assert compare(old, new, meter).changes[0].detail == "instructions: Be [-brief-] {+bold+}"
    assert kinds(diff_of([GET, GET], [GET])) == [("removed", "get_user")]


def test_true_is_not_one_but_one_is_one_point_zero(diff_of):
    def tool(value):
        return [definition("t", x={"const": value})]

    assert diff_of(tool(True), tool(1)).breaking
    assert not diff_of(tool(1.0), tool(1)).changes


def test_a_long_description_shows_only_the_words_around_its_edits():
    words = [f"w{number}" for number in range(40)]
    edited = [*words[:10], "new", *words[10:30], *words[31:]]
    assert str(text_difference("text", " ".join(words), "\n".join(edited))) == (
        "text: … w6 w7 w8 w9 {+new+} w10 w11 w12 w13 … w26 w27 w28 w29 [-w30-] w31 w32 w33 w34 …"
    )


@given(st.lists(wild_schemas, max_size=3))
def test_a_catalog_never_differs_from_itself_or_its_snapshot(meter, schemas):
    catalog = catalog_of(s=[{"name": f"t{n}", "inputSchema": s} for n, s in enumerate(schemas)])
    for other in (catalog, stored(catalog)):
        diff = compare(other, catalog, meter)
        assert (diff.changes, diff.tokens.growth) == ((), 0)


def test_what_a_snapshot_drops_is_not_growth(meter):
    raw = GET | {"inputSchema": GET["inputSchema"] | {"$schema": "https://example.com/a/draft"}}
    hinted = raw | {"annotations": {"idempotentHint": True}}
    diff = compare(stored(catalog_of(s=[raw])), catalog_of(s=[hinted]), meter)
    assert diff.changes[0].detail == "now has idempotentHint true"
    assert diff.tokens.growth == 0


def test_the_growth_gate_allows_exactly_its_limit(diff_of):
    diff = diff_of([GET], [GET, PING])
    growth, share = diff.tokens.growth, 100 * diff.tokens.growth // diff.tokens.old
    for limit, fails in [(growth, 0), (growth - 1, 1), (f"{share + 1}%", 0), (f"{share - 1}%", 1)]:
        assert len(diff.failed_gates(GrowthLimit.parse(str(limit)), on_breaking=True)) == fails
    for text in ("", "-5", "ten", "0.1", "nan%", "1e3", "1,5%"):
        with pytest.raises(TooltaxError, match="--max-growth"):
            GrowthLimit.parse(text)


def test_money_adds_up_from_tools_to_the_total():
    diff = compare(catalog_of(s=[GET]), catalog_of(s=[GET, LIST, PING]), Meter(price="2"))
    result = json.loads(render_diff(diff, "json"))
    total = result["cost"]["uncached"]
    assert total["new"] - total["old"] == pytest.approx(diff.tokens.growth * 20 * 2e-6)
    added = sum(change["uncached"]["new"] for change in result["changes"])
    assert added == pytest.approx(total["new"] - total["old"])


def test_a_huge_diff_still_fits_a_comment_and_a_screen(diff_of):
    def tools(seed):
        words = random.Random(seed).choices(["<b>", "größe", "[a](b)", "@team", "\x1b[2J"], k=30)
        return [
            definition(f"t{n}<i>", " ".join(words), **{f"p{seed}": "string"}) for n in range(400)
        ]

    diff = diff_of(tools(1), tools(2))
    comment, text = render_diff(diff, "markdown"), to_text(render_diff(diff, "text"))
    assert len(comment.encode()) < 65_536
    assert "more: run" in comment
    assert not any(active in comment for active in ("<i>", "[a](b)", "@team", "\x1b"))
    assert len(text.splitlines()) < 50
    assert "\x1b" not in to_text(render_diff(diff, "text", everything=True))


def test_names_are_code_in_a_comment_and_stray_backticks_are_not(diff_of):
    new = definition("ping", "Up? `a` ``<b>`` `<i>`", x="string")
    comment = render_diff(diff_of([PING], [new]), "markdown")
    assert "- `x` was added" in comment
    assert r"<ins>Up? `a` \`\`\<b\>\`\` \`\<i\>\`</ins>" in comment


def test_a_year_of_real_changes(data, meter):
    for name in ("github", "notion", "playwright"):
        old, new = (load(data / folder / f"{name}.json") for folder in ("older", "catalogs"))
        diff = compare(old, new, meter)
        assert len(to_text(render_diff(diff, "text")).splitlines()) <= 60
    changes = {change.tool: change for change in diff.breaking}
    assert "`ref` was renamed to `target`" in changes["browser_click"].detail
    assert changes["browser_run_code"].new_name == "browser_run_code_unsafe"


def test_two_starts_of_a_real_server_are_the_same(data, meter):
    first, second = (load(data / folder / "atlassian.json") for folder in ("catalogs", "restart"))
    diff = compare(first, second, meter)
    assert (diff.changes, diff.tokens.growth) == ((), 0)
    assert json.dumps(snapshot_of(first)) == json.dumps(snapshot_of(second))
