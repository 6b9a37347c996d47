"""Short ways to make tools and to ask what the rules say of them."""

from tests.support import catalog_of, definition
from tooltax.audit.rules import Context, review
from tooltax.audit.rules.registry import run_rule
from tooltax.audit.rules.scope import Survey
from tooltax.audit.rules.targets import parse_targets
from tooltax.catalog import Catalog
from tooltax.cost import Prices, Rates

tool = definition


def obj(**properties):
    return definition("", **properties)["inputSchema"]


def schema(input_schema):
    return [{"name": "edit_order", "description": "Changes an order.", "inputSchema": input_schema}]


def prices(window=1_000_000):
    return Prices((Rates(2, 10, 0.1, 2.5, 4),), window)


def as_catalog(tools):
    """A catalog, a dict of servers, or the tools of one server named `shop`."""
    if isinstance(tools, Catalog):
        return tools
    return catalog_of(**(tools if isinstance(tools, dict) else {"shop": tools}))


def context(tools, target="", **fields):
    fields = {"semantic": False, "prices": prices(), "targets": parse_targets([target])} | fields
    return Context(as_catalog(tools), **fields)


def audit(tools, target="", **fields):
    return review(context(tools, target, **fields))


def found(rule, tools, target="", **fields):
    return run_rule(rule, Survey(context(tools, target, **fields)))


def severities(rule, tools, target="", **fields):
    return [finding.severity for finding in found(rule, tools, target, **fields)]
