import pytest

from tests.hosts.support import QUESTIONS, echoes, response
from tests.support import definition
from tooltax.cost import TokenCounter, prices_of
from tooltax.hosts import Host
from tooltax.providers import Usage, from_wire


def test_the_tax_is_what_was_shown_at_the_price_of_its_place_in_the_cache():
    model = "claude-sonnet-4-6"
    with Host(*echoes(), model=model, way="static") as host:
        chat = host.conversation()
        chat.receive(response(0, written=5000))
        chat.receive(response(5000))
        tokens = TokenCounter(model).total(from_wire(host.tools))

    rates = prices_of(model).at(5010)
    assert chat.tax.usage == Usage(10_020, 2, 5000, 5000)
    assert chat.tax.tool_tokens == chat.tax.static_tokens == 2 * tokens
    assert chat.tax.dollars == pytest.approx(tokens * (rates.cache_write + rates.cache_read) / 1e6)


@pytest.mark.parametrize("prefetch", [True, "signatures"])
def test_a_prefetched_tool_is_taxed_from_then_on(prefetch):
    shards = [definition(f"shard_{number}", "Search one shard.") for number in range(50)]
    with Host(*echoes(), *echoes(shards), prefetch=prefetch) as host:
        chat, paid = host.conversation(), [0]
        for question in ("Hello", QUESTIONS["get_weather"], "Thanks"):
            chat.ask(question)
            chat.receive(response(5000))
            paid.append(chat.tax.tool_tokens - sum(paid))

    assert 0 < paid[1] < paid[2] == paid[3]
    assert chat.tax.tool_tokens < chat.tax.static_tokens / 2


@pytest.mark.parametrize(("model", "frame"), [("claude-sonnet-5-5", 37), ("gpt-5.6", 98)])
def test_the_tax_holds_the_text_around_loaded_tools(model, frame):
    shards = [definition(f"shard_{number}", "Search one shard.") for number in range(50)]
    with Host(*echoes(), *echoes(shards), model=model) as host:
        bare, chat = host.conversation(), host.conversation()
        chat.ask(QUESTIONS["get_weather"])
        added = chat.messages[-1]
        names = [block["tool"]["name"] for block in added.get("content", ())]
        loaded = added.get("tools") or [tool for tool in host.tools if tool["name"] in names]
        for each in (bare, chat):
            each.receive({"content": [], "output": []})

    own = sum(count.total for count in TokenCounter(model).tools(from_wire(loaded)))
    assert chat.tax.tool_tokens - bare.tax.tool_tokens == own + frame
