"""Short ways to make tools and to ask what the rules say of them."""

from tests.support import catalog_of, definition
from tooltax.audit.context import RuleContext
from tooltax.audit.engine import review
from tooltax.audit.inputs import AuditInput
from tooltax.audit.rules import run_rule
from tooltax.audit.targets import parse_targets
from tooltax.catalog import Catalog
from tooltax.cost import Meter, Prices, Rates
from tooltax.providers import DEFAULT_MODEL

tool = definition


def obj(**properties):
    return definition("", **properties)["inputSchema"]


def schema(input_schema):
    return [{"name": "edit_order", "description": "Changes an order.", "inputSchema": input_schema}]


def prices(window=1_000_000):
    return Prices((Rates(2, 10, 0.1, 2.5, 4),), window)


PRICES = prices()


def as_catalog(tools):
    """A catalog, a dict of servers, or the tools of one server named `shop`."""
    if isinstance(tools, Catalog):
        return tools
    return catalog_of(**(tools if isinstance(tools, dict) else {"shop": tools}))


def audit_input(tools, target="", model=None, prices=PRICES, **fields):
    meter = Meter(model or DEFAULT_MODEL)
    meter.prices, meter.context_window = prices, prices and prices.context_window
    fields = {"targets": parse_targets([target])} | fields
    return AuditInput(as_catalog(tools), meter, **fields)


def audit(tools, target="", **fields):
    return review(audit_input(tools, target, **fields))


def found(rule, tools, target="", **fields):
    return run_rule(RuleContext(audit_input(tools, target, **fields)).for_rule(rule))


def severities(rule, tools, target="", **fields):
    return [finding.severity for finding in found(rule, tools, target, **fields)]
