from tests.support import catalog_of, definition
from tooltax.cost import Meter
from tooltax.planning import PlanEstimator, PlanOptions
from tooltax.planning.planner import plan_policy
from tooltax.planning.user_edits import read_edits
from tooltax.policy import Policy
from tooltax.sessions import CallCounts

READS = {"readOnlyHint": True}
WORDY = "Does its one job, and goes on about it at some length. " * 6
NESTED = {"type": "object", "properties": {"deep": {"type": "string"}}}

SHOP = [
    *(definition(f"get_{n}", WORDY, ["id"], READS, id="string") for n in range(24)),
    definition("get_nested", WORDY, ["filter"], READS, filter=NESTED),
    definition("delete_order", WORDY, ["id"], {"destructiveHint": True}, id="string"),
]
MAIL = [definition("list_mail", WORDY), definition("send_mail", WORDY, to="string")]
CATALOG = catalog_of(shop=SHOP, mail=MAIL)
CALLS = {f"shop__get_{n}": count for n, count in enumerate([400, 250, 150, 40, 30, 20, 1])}


def plan(calls=None, text="", catalog=CATALOG, setup=None, model=None, history=None, **options):
    """Also checks that the text says what the policy does."""
    usage = CallCounts(calls or {}, frozenset({"shop", "mail"} if calls else ()), **(history or {}))
    estimator = PlanEstimator.of(catalog, Meter(model), usage, setup)
    made = plan_policy(estimator, PlanOptions(**options), read_edits(text, "tooltax.toml"))
    assert Policy.parse(made.text) == made.policy
    return made


def keys(*numbers):
    return tuple(f"shop__get_{n}" for n in numbers)
