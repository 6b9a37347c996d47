import asyncio
import threading
from datetime import date

import pytest
from hypothesis import given, strategies as st

from tests.support import catalog_of, definition
from tooltax import search
from tooltax.errors import TooltaxError
from tooltax.policy import Merge, Policy
from tooltax.runtime import (
    Backend,
    Caller,
    DryRunBackend,
    Functions,
    SearchEvent,
    Toolbox,
    index_builder,
)
from tooltax.surface import META_TOOLS

pytestmark = pytest.mark.anyio

READS = {"readOnlyHint": True}
WRITING = Policy(access="read-write")


class Shop:
    def __init__(self):
        self.refunded = []
        self.backend = Functions(
            [
                (
                    definition("get_order", "Look up an order.", ["id"], READS, id="integer"),
                    lambda id: {"id": id},
                ),
                (definition("list_orders", "List every order.", hints=READS), lambda: "none"),
                (definition("refund", "Refund an order.", ["id"], id="integer"), self.refund),
            ],
            server="shop",
        )

    async def refund(self, id):
        self.refunded.append(id)
        return "refunded"


class Answering(Caller):
    def __init__(self, answer):
        super().__init__()
        self.answer, self.asked = answer, []

    async def confirm(self, tool, arguments):
        self.asked.append((tool.key, arguments))
        return self.answer


def listening(backend, policy=WRITING):
    toolbox, events = Toolbox(backend, policy), []
    toolbox.listeners.append(events.append)
    return toolbox, events


def text(result):
    return result["content"][0]["text"]


async def test_a_search_then_a_call_gives_one_event_each():
    toolbox, events = listening(Shop().backend)
    found = await toolbox.call("find_tools", {"query": "look up an order"})
    assert text(found).startswith("get_order")
    for _ in range(2):
        result = await toolbox.call("call_read_tool", '{"name":"get_order","arguments":{"id":7}}')
        assert result == {"content": [{"type": "text", "text": '{"id":7}'}]}
    await toolbox.call("list_orders")
    searched, first, second, other = events
    assert isinstance(searched, SearchEvent) and searched.keys[0] == "shop__get_order"
    assert (first.key, first.arguments, first.outcome) == ("shop__get_order", {"id": 7}, "ok")
    assert [first.query, second.query, other.query] == ["look up an order", None, None]


async def test_one_conversations_search_does_not_count_for_another():
    toolbox, events = listening(Shop().backend)
    await toolbox.call("find_tools", {"query": "get_order"}, Caller("ann"))
    await toolbox.call("get_order", {"id": 1}, Caller("bob"))
    await toolbox.call("get_order", {"id": 1}, Caller("ann"))
    assert [event.searched for event in events[1:]] == [False, True]


@pytest.mark.parametrize(
    ("name", "arguments", "outcome", "hint"),
    [
        ("get_ordr", {}, "unknown", "get_order"),
        ("get_order", {"id": "seven"}, "invalid", "id"),
        ("get_order", "{id:", "invalid", "JSON"),
        ("call_read_tool", [1], "invalid", "object"),
        ("refund", {"id": 7}, "refused", "--access read-write"),
        ("call_write_tool", {"name": "refund", "arguments": {"id": 7}}, "refused", "read-only"),
    ],
)
async def test_what_a_model_can_correct_is_a_result(name, arguments, outcome, hint):
    shop = Shop()
    toolbox, events = listening(shop.backend, Policy())
    result = await toolbox.call(name, arguments)
    assert result["isError"] and hint in text(result)
    assert [event.outcome for event in events] == [outcome]
    assert not shop.refunded


@pytest.mark.parametrize(("answer", "refunded"), [(True, [7, 8]), (False, []), (None, [])])
async def test_each_call_is_confirmed_by_itself(answer, refunded):
    shop, caller = Shop(), Answering(answer)
    toolbox = Toolbox(shop.backend, Policy(access="read-write", confirm=("refund",)))
    for number in (7, 8):
        result = await toolbox.call("refund", {"id": number}, caller)
        assert result.get("isError", False) is not bool(answer)
    assert caller.asked == [("shop__refund", {"id": 7}), ("shop__refund", {"id": 8})]
    assert shop.refunded == refunded


async def test_a_transform_call_is_reported_as_the_native_one():
    merged = {"shop__orders": Merge(tools=("get_order", "list_orders"))}
    toolbox, events = listening(Shop().backend, Policy(merge=merged))
    await toolbox.call("find_tools", {"query": "orders"})
    await toolbox.call("orders", {"action": "get_order", "id": 3})
    searched, called = events
    assert set(searched.keys) == {"shop__get_order", "shop__list_orders"}
    assert (called.key, called.offered_as) == ("shop__get_order", "shop__orders")
    assert called.arguments == {"id": 3} and called.searched


async def test_writes_are_withheld_unless_allowed():
    shop = Shop()
    toolbox, events = listening(DryRunBackend(shop.backend, lambda _: False))
    assert "isError" not in await toolbox.call("refund", {"id": 1})
    assert text(await toolbox.call("get_order", {"id": 1})) == '{"id":1}'
    assert [event.outcome for event in events] == ["withheld", "ok"] and not shop.refunded
    allowing = DryRunBackend(shop.backend, lambda tool: tool.name == "refund")
    await Toolbox(allowing, WRITING).call("refund", {"id": 2})
    assert shop.refunded == [2]


async def test_a_structured_search_has_only_what_may_be_called():
    toolbox, events = listening(Shop().backend, Policy())
    hits = await toolbox.search("refund an order")
    assert {hit.tool.name for hit in hits} == {"get_order", "list_orders"} and not events
    assert "switched off: refund" in text(await toolbox.call("find_tools", {"query": "refund it"}))


async def test_a_saved_list_is_searched_but_not_called():
    toolbox = Toolbox(Backend(catalog_of(saved=[definition("look", "Look.", hints=READS)])))
    assert text(await toolbox.call("find_tools", {"query": "look around"})).startswith("look")
    result = await toolbox.call("look")
    assert result["isError"] and "saved list" in text(result)


async def test_a_function_is_described_by_its_signature():
    def weekday(day: date, shout: bool = False) -> str:
        """Name the day of the week."""
        assert threading.current_thread() is not threading.main_thread()
        return day.strftime("%A")

    async def divide(a: float, b: float) -> float:
        return a / b

    toolbox = Toolbox(Functions([weekday, divide]), Policy(access="read-write", mode="static"))
    shown = {tool["name"]: tool for tool in await toolbox.tools()}
    assert shown["weekday"]["description"] == "Name the day of the week."
    assert shown["weekday"]["inputSchema"]["required"] == ["day"]
    assert text(await toolbox.call("weekday", {"day": "2027-01-02"})) == "Saturday"
    assert text(await toolbox.call("divide", {"a": 1, "b": 4})) == "0.25"
    failed = await toolbox.call("divide", {"a": 1, "b": 0})
    assert failed["isError"] and "ZeroDivisionError" in text(failed)
    with pytest.raises(TooltaxError, match="Two functions"):
        Functions([divide, divide])


async def test_a_slow_index_leaves_searches_to_keywords(monkeypatch):
    release, real = threading.Event(), search.Index

    def slow(catalog, semantic):
        if semantic:
            release.wait(60)
        return real(catalog, semantic=False)

    monkeypatch.setattr(search, "Index", slow)
    monkeypatch.setattr(index_builder, "_SECONDS_FOR_MEANING", 0.01)
    toolbox = Toolbox(Shop().backend, WRITING)
    try:
        hits = await asyncio.wait_for(toolbox.search("refund"), 30)
    finally:
        release.set()
    assert hits[0].tool.name == "refund"


NAMES = st.sampled_from([*META_TOOLS, "refund", "shop__refund", "get_order", "shop", ""])
FIELDS = st.sampled_from(["name", "arguments", "id", "query", "server", "limit"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, NAMES | inner, max_size=3),
)


@given(NAMES, JSON)
def test_no_call_raises_and_none_writes_under_read_only_access(name, arguments):
    shop = Shop()
    toolbox, events = listening(shop.backend, Policy())
    result = asyncio.run(toolbox.call(name, arguments))
    assert text(result) and len(events) == 1 and not shop.refunded


async def test_a_lesson_moves_its_tool_up(monkeypatch):
    monkeypatch.delenv("TOOLTAX_ENCODER")
    query = "make the customer whole"
    ranks = []
    for lessons in ([], [(query, "shop__refund")]):
        toolbox = Toolbox(Shop().backend, WRITING)
        toolbox.learn(lessons)
        await toolbox.warm(wait=True)
        ranks.append({hit.tool.name: hit.score for hit in await toolbox.search(query)})
    assert ranks[1]["refund"] == max(ranks[1].values()) > ranks[0].get("refund", 0)
