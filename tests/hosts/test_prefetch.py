import pytest

from tests.hosts.support import READS, echoes
from tests.servers.provider import Call, script
from tests.support import definition
from tooltax.catalog import Tool
from tooltax.hosts import Host
from tooltax.hosts.prefetch import names_that_fit, worth_loading
from tooltax.search import Hit


def chosen(message, *scores, size=100):
    hits = [Hit(Tool("s", definition(f"t{n}")), score, score) for n, score in enumerate(scores)]
    return len(worth_loading(message, hits, lambda _: size, 10_000))


def test_the_best_hit_comes_with_its_close_rivals():
    assert chosen("Do it", 0.6, 0.45, 0.4, 0.1) == 3
    assert chosen("Do it", *[0.6] * 30) == 10
    assert chosen("Do it", 0.6, 0.6, size=5_000) == 1


def test_a_real_value_is_a_sign_that_a_tool_is_needed():
    assert chosen("Who has booked hours?", 0.4) == 0
    assert chosen("Who has booked hours on WEB-731?", 0.4) == 1
    assert chosen("My dog barks and/or howls", 0.4) == 0
    assert chosen("Shorten this. " + "See example.com for more. " * 20, 0.4) == 0


@pytest.mark.parametrize(
    "message",
    [
        "explain how a git rebase differs from a merge",
        "What's a pull request?",
        "Please write me a short poem about tickets",
        "how does HTTPS work?",
    ],
)
def test_a_request_for_words_loads_nothing_however_well_it_matches(message):
    assert chosen(message, 0.9) == 0


@pytest.mark.parametrize(
    "message",
    ["describe the orders table", "create a user story", "explain why WEB-731 is blocked"],
)
def test_a_request_that_only_opens_like_one_for_words_loads_its_tool(message):
    assert chosen(message, 0.6) == 1


def test_names_take_a_small_part_of_the_whole_list():
    names = ["eight_ch"] * 1_000
    assert [names_that_fit(names, whole) for whole in (0, 100_000, 10**9)] == [70, 300, 1_000]


@pytest.mark.parametrize("model", ["claude-opus-5-5", "gpt-4.1"])
def test_a_tool_is_named_once_and_then_not_written_to_on_a_guess(provider, clients, model):
    tools = [
        definition("get_weather", "Get the weather forecast of a city.", [], READS),
        definition("buy_umbrella", "Buy one, whatever the weather. Prices are in cents."),
    ]
    provider.model = script(Call("buy_umbrella"))
    with Host(*echoes(tools), model=model, way="meta" if "gpt" in model else "deferred") as host:
        chat = host.conversation()
        for _ in range(2):
            clients.run(host, chat, "Get the weather forecast of a city")

    first, second = provider.requests[-1].prompts
    assert first.endswith("Next best: buy_umbrella.")
    assert second == "Get the weather forecast of a city"
    assert "call again with" in provider.requests[-1].results[0]
