import pytest

from tests.support import definition
from tests.surface.support import WRITE, enum, surface_of
from tooltax.surface import Refusal

STATIC = WRITE + 'mode = "static"\n'
STEPS = {"type": "array", "items": enum("list", "delete")}
TOOLS = [
    definition("pay", amount="integer", owner="integer"),
    definition("labels", action=enum("list", "delete", default="delete")),
    definition("batch", action={"anyOf": [STEPS, {"type": "string"}]}),
    definition("power", op={"type": "integer", "enum": [0, 1]}),
]


def sent(policy, name, arguments):
    """Return what a server that validates would get, or the kind of the refusal."""
    surface = surface_of(policy, t=TOOLS)
    try:
        return surface.authorize(surface.route(name, arguments), server_validates=True).arguments
    except Refusal as error:
        return error.kind


@pytest.mark.parametrize("policy", [STATIC, WRITE + "eager = ['pay']", STATIC + "confirm = ['*']"])
@pytest.mark.parametrize("arguments", [{"amount": "5"}, {"amount": None}, {"amount": "five"}])
def test_a_natively_listed_tool_gets_its_arguments_as_written(policy, arguments):
    assert sent(policy, "pay", arguments) == arguments


def test_a_tool_that_the_model_has_not_seen_is_checked():
    assert sent(WRITE, "pay", {"amount": "5"}) == {"amount": 5}
    assert sent(WRITE, "call_write_tool", {"name": "pay", "amount": "five"}) == "invalid"


TIGHT = "[tools.pay]\ntighten.amount = { maximum = 10 }\nfixed.owner = 1"


@pytest.mark.parametrize(
    ("policy", "name", "arguments", "expected"),
    [
        (TIGHT, "pay", {"amount": "5", "owner": "1"}, {"amount": 5, "owner": 1}),
        (TIGHT, "pay", {"amount": None, "owner": None}, {"owner": 1}),
        (TIGHT, "pay", {"amount": "50"}, "invalid"),
        (TIGHT, "pay", {"amount": "5_0"}, "invalid"),
        (TIGHT, "pay", {"owner": "2"}, "invalid"),
        ("deny = ['labels:delete']", "labels", {"action": None}, "denied"),
        ("deny = ['labels:delete']", "labels", {"action": "del"}, "invalid"),
        ("deny = ['batch:delete']", "batch", {"action": '["delete"]'}, "denied"),
        ("deny = ['batch:delete']", "batch", {"action": "null"}, "denied"),
        ("deny = ['batch:delete']", "batch", {"action": ["list"]}, {"action": ["list"]}),
        *(("deny = ['power:1']", "power", {"op": op}, "denied") for op in ("1", 1.0, "1.0")),
        ("deny = ['power:1']", "power", {"op": "01"}, "invalid"),
        ("deny = ['power:1']", "power", {"op": "0"}, {"op": 0}),
        ("[split.labels]", "labels_list", {"action": "delete"}, "invalid"),
    ],
)
def test_no_spelling_gets_round_a_guard(policy, name, arguments, expected):
    assert sent(STATIC + policy, name, arguments) == expected
    assert (
        sent(WRITE + policy, "call_write_tool", {"name": name, "arguments": arguments}) == expected
    )
