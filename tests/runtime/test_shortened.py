"""No write is made on a guess, in any of the ways in which a tool is shown in part."""

import re

import pytest

from tests.support import definition
from tests.surface.support import READS, WRITE, enum, text
from tooltax.policy import Policy
from tooltax.runtime import Caller, Functions, Toolbox

pytestmark = pytest.mark.anyio

PROSE = " It goes on at some length about the details." * 80 + " Amounts are in cents."
TOOLS = [
    definition("credit", "Credit an account." + PROSE, ["amount"], amount="integer"),
    definition("balance", "Read a balance." + PROSE, [], READS, account="string"),
    definition("ledger", "Keep the ledger." + PROSE, ["action"], action=enum("list", "erase")),
    definition("ping", "Ping the bank."),
    definition("tick", "Tick a box." + PROSE, checked="boolean"),
    definition("note", "Leave a note.", body=text("In plain text")),
]
WAYS = {
    "brief": 'mode = "brief"',
    "listed": 'listed = ["*"]',
    "named": 'named = ["*"]',
    "search": "",
}


class Bank(Caller):
    def __init__(self, policy):
        super().__init__("chat")
        self.sent, self.asked = [], 0
        functions = Functions([(tool, self._function(tool["name"])) for tool in TOOLS])
        self.toolbox = Toolbox(functions, Policy.parse(WRITE + policy))

    def _function(self, name):
        def run(**arguments):
            self.sent.append((name, arguments))
            if arguments.get("account") == "closed":
                raise ValueError("No such account")
            return "Done"

        return run

    async def confirm(self, tool, arguments):
        self.asked += 1
        return True

    async def __call__(self, tool, /, **arguments):
        result = await self.toolbox.call(tool, arguments, self)
        return "\n".join(block["text"] for block in result["content"])


async def bank_in(way, policy=""):
    bank = Bank(f"{WAYS[way]}\n{policy}")
    if way == "search":
        await bank("find_tools", query="credit account, read balance, ledger, ping bank, tick box")
    return bank


def code_in(reply):
    return re.search(r'"checked": "([A-Za-z0-9]+)"', reply)[1]


@pytest.mark.parametrize("way", WAYS)
async def test_a_write_waits_for_the_code_and_the_user_is_asked_once(way):
    bank = await bank_in(way, 'confirm = ["credit"]')
    for guess in ({}, {"checked": None}, {"checked": "c123456"}, {"checked": True}):
        reply = await bank("credit", amount=12, **guess)
        assert "in cents" in reply and f'call again with "checked": "{code_in(reply)}"' in reply
    assert (bank.sent, bank.asked) == ([], 0)
    assert await bank("credit", amount=1250, checked=code_in(reply)) == "Done"
    assert (bank.sent, bank.asked) == ([("credit", {"amount": 1250})], 1)


@pytest.mark.parametrize("way", WAYS)
async def test_a_read_is_sent_and_brings_the_definition_at_first_and_on_failure(way):
    bank = await bank_in(way)
    first = await bank("balance")
    assert first.startswith("Done\n") and "in cents" in first
    assert await bank("balance") == "Done"
    assert "in cents" in await bank("balance", account="closed")
    assert "in cents" in await bank("balance", account=["wrong"])


@pytest.mark.parametrize("way", WAYS)
async def test_a_tool_that_lost_no_prose_or_has_its_own_checked_needs_no_code(way):
    bank = await bank_in(way)
    assert await bank("tick", checked=True) == "Done"
    assert bank.sent == [("tick", {"checked": True})]
    assert (await bank("ping") == "Done") == (way != "named")
    seen = str(await bank.toolbox.tools()) + await bank("find_tools", query="box, credit, ledger")
    assert "Tick a box." + PROSE in seen


async def test_the_code_is_the_same_wherever_it_is_given():
    described = await Bank(WAYS["brief"])("describe_tool", name="mcp__tooltax__credit")
    found = await Bank("")("find_tools", query="credit")
    assert "in cents" in described and "in cents" in found
    bank = await bank_in("listed")
    await bank("call_write_tool", name="credit", arguments={"amount": 1}, checked=code_in(found))
    assert code_in(described) == code_in(found) and bank.sent == [("credit", {"amount": 1})]


async def test_a_search_binds_only_its_own_conversation():
    bank = await bank_in("search")
    assert "isError" not in await bank.toolbox.call("credit", {"amount": 1}, Caller("program"))


async def test_a_name_alone_in_a_search_reply_binds_a_write():
    bank = Bank("")
    reply = await bank("find_tools", query="ping the bank, leave a note", limit=1)
    named = re.search(r"Next best: (\w+)", reply)[1]
    assert "call again with" in await bank(named)


async def test_a_whole_hit_gives_a_code_that_is_not_needed_and_not_sent():
    bank = Bank("")
    code = code_in(await bank("find_tools", query="leave a note", limit=1))
    assert await bank("note", body="a") == await bank("note", body="a", checked=code) == "Done"
    assert bank.sent == [("note", {"body": "a"})] * 2


async def test_every_read_of_an_anonymous_caller_may_be_its_first():
    bank = await bank_in("brief")
    bank.anonymous = True
    await bank("balance")
    assert await bank("balance", checked=code_in(await bank("balance"))) == "Done"


@pytest.mark.parametrize("way", ["brief", "listed", "named"])
async def test_a_merged_or_split_tool_is_checked_call_by_call(way):
    merge = f'[merge.money]\ntools = ["credit", "balance"]\ndescription = "Money.{PROSE}"'
    bank = await bank_in(way, f'read_only = ["ledger:list"]\n{merge}\n[split.ledger]')
    assert (await bank("money", action="balance", checked=None)).startswith("Done")
    assert (await bank("ledger_list")).startswith("Done")
    for name, arguments in {"money": {"action": "credit", "amount": 1}, "ledger_erase": {}}.items():
        code = code_in(await bank(name, **arguments))
        assert await bank(name, **arguments, checked=code) == "Done"
    assert bank.sent[2:] == [("credit", {"amount": 1}), ("ledger", {"action": "erase"})]


@pytest.mark.parametrize("key", ["eager", "by_name"])
async def test_the_policy_keeps_a_tool_whole(key):
    bank = await bank_in("brief", f'{key} = ["credit"]')
    assert await bank("credit", amount=1) == "Done"


async def test_a_call_that_is_switched_off_gets_no_code():
    bank = Bank(WAYS["brief"])
    bank.toolbox.set_policy(Policy(mode="brief"))
    for reply in (await bank("credit", amount=1), await bank("describe_tool", name="credit")):
        assert "switched off" in reply and "checked" not in reply
