"""Each rule fires on a small example, and is silent once the example is fixed."""

import re
from pathlib import Path

import pytest

from tests.audit.rules.support import as_catalog, found, obj, prices, schema, tool
from tooltax.audit.rules import RULES, summary_of

PAGE = (Path(__file__).parents[3] / "docs" / "rules.md").read_text(encoding="utf-8")
ROWS = {match[1]: match.start() for match in re.finditer(r"^\| \[`(\S+)`\]", PAGE, re.MULTILINE)}


def check(rule, before, after, target="", **fields):
    (finding, *_) = found(rule, before, target, **fields)

    assert (finding.severity == "error") == (ROWS[rule] < PAGE.index("## Waste"))
    assert found(rule, after, target, **fields) == []


def test_the_manual_has_every_rule_and_no_other():
    assert sorted(ROWS) == sorted(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_has_a_summary_and_an_example(rule):
    assert summary_of(rule).endswith(".")
    assert f"test_{rule.replace('-', '_')}" in globals()


def test_invalid_schema():
    before = schema(obj(total={"type": "number", "minimum": 0, "exclusiveMinimum": True}))
    after = schema(obj(total={"type": "number", "exclusiveMinimum": 0}))
    check("invalid-schema", before, after)


def test_dangling_ref():
    before = schema(obj(to={"$ref": "#/$defs/Address"}))
    after = schema(obj(to={"$ref": "#/$defs/Address"}) | {"$defs": {"Address": obj(city="string")}})
    check("dangling-ref", before, after)


def test_root_combinator():
    before = schema(
        obj(id="string", url="string") | {"anyOf": [{"required": ["id"]}, {"required": ["url"]}]}
    )
    after = schema(obj(page={"anyOf": [obj(id="string"), obj(url="string")]}))
    check("root-combinator", before, after)


def test_root_type():
    before = schema({"properties": {"id": {"type": "string"}}})
    after = schema({"type": "object", "properties": {"id": {"type": "string"}}})
    check("root-type", before, after)


def test_pattern_syntax():
    before = schema(obj(city={"type": "string", "pattern": r"^\p{L}+$"}))
    after = schema(obj(city={"type": "string", "pattern": r"^\S+$"}))
    check("pattern-syntax", before, after)


def test_pattern_lookaround():
    before = schema(obj(to={"type": "string", "pattern": r"^(?!\.)\S+@\S+$"}))
    after = schema(obj(to={"type": "string", "format": "email"}))
    check("pattern-lookaround", before, after, "openai-strict")


def test_array_items():
    before = schema(obj(tags={"type": "array"}))
    after = schema(obj(tags={"type": "array", "items": {"type": "string"}}))
    check("array-items", before, after)


def test_property_key():
    before = schema(obj(**{"filter[id]": "string"}))
    after = schema(obj(filter_id="string"))
    check("property-key", before, after)


def test_name_characters():
    before = [tool("orders.search")]
    after = [tool("orders_search")]
    check("name-characters", before, after)


def test_name_length():
    before = [tool("get_all_orders_of_a_customer_with_their_lines_payments_and_shipments")]
    after = [tool("get_customer_orders")]
    check("name-length", before, after)


def test_prefixed_name():
    before = {"acme-production-order-management": [tool("list_unfulfilled_orders_by_region")]}
    after = {"acme": [tool("list_unfulfilled_orders_by_region")]}
    check("prefixed-name", before, after, "cursor")


def test_shortened_name():
    names = [f"{verb}_order_of_a_registered_customer" for verb in ("get", "cancel")]
    before = {"acme-production-order-management": [tool(name) for name in names]}
    after = {"acme": [tool(name) for name in names]}
    check("shortened-name", before, after, "gemini")


def test_duplicate_name():
    before = [tool("get_order", id="string"), tool("get_order", number="integer")]
    after = [tool("get_order", id="string", number="integer")]
    check("duplicate-name", before, after)


def test_tool_count():
    before = [tool(f"report_{n}") for n in range(129)]
    after = [tool(f"report_{n}") for n in range(128)]
    check("tool-count", before, after, "openai-chat")


def test_context_overflow():
    before = [tool(f"report_{n}", "Gives one month's sales, by region.") for n in range(100)]
    after = [tool("report", "Gives one month's sales, by region.", month="integer")]
    check("context-overflow", before, after, prices=prices(1_000))


def test_strict_open_object():
    before = schema(obj(id="string"))
    after = schema(obj(id="string") | {"additionalProperties": False})
    check("strict-open-object", before, after, "openai-strict")


def test_strict_optional():
    before = schema(obj(note="string"))
    after = schema(obj(note={"type": ["string", "null"]}) | {"required": ["note"]})
    check("strict-optional", before, after, "openai-strict")


def test_strict_keyword():
    before = schema(obj(state={"type": "string", "not": {"const": "void"}}))
    after = schema(obj(state={"type": "string", "enum": ["open", "paid"]}))
    check("strict-keyword", before, after, "openai-strict")


def test_strict_size():
    before = schema(obj(store={"enum": list(range(1_001))}))
    after = schema(obj(store="integer"))
    check("strict-size", before, after, "openai-strict")


def test_strict_bounds():
    before = schema(obj(limit={"type": "integer", "maximum": 100}))
    after = schema(obj(limit={"type": "integer", "description": "At most 100."}))
    check("strict-bounds", before, after, "anthropic-strict")


def test_strict_recursion():
    before = schema(obj(id="string", parent={"$ref": "#"}))
    after = schema(obj(id="string", parent=obj(id="string")))
    check("strict-recursion", before, after, "anthropic-strict")


def test_strict_request_size():
    before = [tool(f"report_{n}") for n in range(21)]
    after = [tool(f"report_{n}") for n in range(20)]
    check("strict-request-size", before, after, "anthropic-strict")


def test_gemini_subset():
    before = schema(obj(unit={"type": "string", "const": "kg"}))
    after = schema(obj(unit={"type": "string", "enum": ["kg"]}))
    check("gemini-subset", before, after, "gemini-openapi")


def test_gemini_empty_enum():
    before = schema(obj(state={"type": "string", "enum": ["open", ""]}))
    after = schema(obj(state={"type": "string", "enum": ["open", "any"]}))
    check("gemini-empty-enum", before, after, "gemini-openapi")


def test_gemini_object_keyword():
    before = schema(obj(to=obj(city="string") | {"type": "string"}))
    after = schema(obj(to=obj(city="string")))
    check("gemini-object-keyword", before, after, "gemini-openapi")


def test_gemini_required():
    before = schema(obj(id="string") | {"required": ["number"]})
    after = schema(obj(id="string") | {"required": ["id"]})
    check("gemini-required", before, after, "gemini-openapi")


def test_gemini_property_key():
    before = schema(obj(**{"page-size": "integer"}))
    after = schema(obj(page_size="integer"))
    check("gemini-property-key", before, after, "gemini-openapi")


def test_unreachable_defs():
    before = schema(obj(id="string") | {"$defs": {"Address": obj(city="string")}})
    after = schema(obj(id="string"))
    check("unreachable-defs", before, after)


def test_generated_titles():
    before = schema(obj(order_id={"title": "Order Id"}, to=obj(zip="string") | {"title": "ToBody"}))
    after = schema(obj(order_id={"title": "As on the invoice"}, to=obj(zip="string")))
    check("generated-titles", before, after)


def test_nullable_optional():
    before = schema(obj(note={"anyOf": [{"type": "string"}, {"type": "null"}]}))
    after = schema(obj(note="string"))
    check("nullable-optional", before, after)


def test_null_default():
    before = schema(obj(note={"type": "string", "default": None}))
    after = schema(obj(note={"type": "string", "default": ""}))
    check("null-default", before, after)


def test_type_limits():
    before = schema(obj(page={"type": "integer", "minimum": 1, "maximum": 2**31 - 1}))
    after = schema(obj(page={"type": "integer", "minimum": 1, "maximum": 100}))
    check("type-limits", before, after)


def test_schema_dialect():
    before = schema(obj(id="string") | {"$schema": "http://json-schema.org/draft-07/schema#"})
    after = schema(obj(id="string"))
    check("schema-dialect", before, after)


def test_indented_text():
    before = [tool("get_order", "\n        Gives an order.\n\n        Amounts are in cents.\n    ")]
    after = [tool("get_order", "Gives an order.\n\nAmounts are in cents.")]
    check("indented-text", before, after)


def test_huge_parameter():
    before = schema(obj(query=obj(**{f"by_{n}": obj(low="number") for n in range(60)})))
    after = schema(obj(query={"type": "object", "description": 'As {"by_1": {"low": 2}}.'}))
    check("huge-parameter", before, after)


def test_long_description():
    before = [tool("run_report", "Runs a sales report. " + "Here is one more example. " * 60)]
    after = [tool("run_report", "Runs a sales report. " + "Here is one more example. " * 3)]
    check("long-description", before, after)


def test_undescribed_parameters():
    before = [tool(f"report_{n}", since="string") for n in range(10)]
    after = [tool(f"report_{n}", since={"type": "string", "format": "date"}) for n in range(10)]
    check("undescribed-parameters", before, after)


def test_unknown_tool():
    before = [tool("get_order", "Use find_orders to get its number."), tool("search_orders")]
    after = [tool("get_order", "Use search_orders to get its number."), tool("search_orders")]
    check("unknown-tool", before, after)


def test_repeated_text():
    footer = " Amounts are in cents, dates are in UTC, and a reply holds at most 100 rows."
    before = [tool(f"report_{n}", f"Gives report {n}." + footer) for n in range(10)]
    after = [tool(f"report_{n}", f"Gives report {n}.") for n in range(10)]
    check("repeated-text", before, after)


def test_cut_description():
    before = [tool("run_report", "Runs a sales report. " + "Here is one more example. " * 200)]
    after = [tool("run_report", "Runs a sales report. The resource shop://reports has examples.")]
    check("cut-description", before, after)


def test_huge_enum():
    before = schema(obj(store={"type": "string", "enum": [f"S{n:03}" for n in range(200)]}))
    after = schema(obj(store={"type": "string", "pattern": "^S[0-9]{3}$"}))
    check("huge-enum", before, after)


def test_connected_twice():
    tools = [tool("get_order", "Gives one order.", id="string")]
    before = {"shop": tools, "shop-docker": tools}
    after = {"shop": tools}
    check("connected-twice", before, after)


def test_name_clash():
    before = {"shop": [tool("get_user", id="string")], "chat": [tool("get_user", handle="string")]}
    after = {
        "shop": [tool("get_customer", id="string")],
        "chat": [tool("get_user", handle="string")],
    }
    check("name-clash", before, after)


def test_generic_name():
    before = [tool("search")]
    after = [tool("search_orders")]
    check("generic-name", before, after)


def test_lookalike_tools():
    before = [tool("get_order", "Gives an order."), tool("fetch_order", "Gives an order.")]
    after = [tool("get_order", "Gives an order."), tool("track_parcel", "Says where a parcel is.")]
    check("lookalike-tools", before, after)


def test_missing_description():
    before = [tool("get_order", "")]
    after = [tool("get_order", "Use when you have an order's number. Gives its lines and state.")]
    check("missing-description", before, after)


def test_vague_description():
    before = [tool("get_order", "Get Order")]
    after = [tool("get_order", "Use when you have an order's number. Gives its lines and state.")]
    check("vague-description", before, after)


def test_root_properties():
    before = schema({"type": "object"})
    after = schema({"type": "object", "properties": {}})
    check("root-properties", before, after)


def test_empty_object():
    before = schema(obj(headers={"type": "object", "additionalProperties": False}))
    after = schema(obj(headers={"type": "object", "additionalProperties": {"type": "string"}}))
    check("empty-object", before, after)


def test_loose_string():
    before = schema(obj(state={"type": "string", "description": "One of: open, paid, void."}))
    after = schema(obj(state={"type": "string", "enum": ["open", "paid", "void"]}))
    check("loose-string", before, after)


def test_mergeable_tools():
    paging = {"customer": "string", "limit": "integer", "cursor": "string"}
    before = [
        tool(f"list_{s}_orders", f"Lists {s} orders.", **paging) for s in ("open", "paid", "void")
    ]
    after = [
        tool("list_orders", "Lists orders.", state={"enum": ["open", "paid", "void"]}, **paging)
    ]
    check("mergeable-tools", before, after)


def test_dispatch_server():
    before = [tool("orders", action={"enum": ["list", "get", "cancel", "refund"]}, id="string")]
    after = [
        tool("find_orders"),
        tool("cancel_order", id="string"),
        tool("refund_order", id="string"),
    ]
    check("dispatch-server", before, after)


def test_mixed_operations():
    before = [tool("labels", action={"enum": ["list", "create", "delete"]})]
    after = [tool("list_labels"), tool("change_labels", action={"enum": ["create", "delete"]})]
    check("mixed-operations", before, after)


def test_missing_hints():
    before = [tool("get_order"), tool("delete_order")]
    after = [tool("get_order", hints={"readOnlyHint": True}), tool("delete_order")]
    check("missing-hints", before, after)


def test_contradicting_hints():
    before = [tool("delete_order", hints={"readOnlyHint": True})]
    after = [tool("delete_order", hints={"destructiveHint": True})]
    check("contradicting-hints", before, after)


def test_unstable_list():
    restarted = [tool("get_order"), tool("list_orders")]
    before = [tool("list_orders"), tool("get_order")]
    after = [tool("get_order"), tool("list_orders")]
    check("unstable-list", before, after, second_listing=as_catalog(restarted))


def test_large_surface():
    before = [tool(f"report_{n}") for n in range(11)]
    after = [tool(f"report_{n}") for n in range(10)]
    check("large-surface", before, after)
