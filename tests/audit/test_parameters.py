"""A tool's tokens, by parameter."""

import pytest
from hypothesis import given

from tests.audit.rules.support import obj, schema
from tests.strategies import wild_schemas
from tooltax.audit.parameters import parameter_tokens
from tooltax.catalog import Tool
from tooltax.cost import Meter

MODELS = ["claude-sonnet-4-5", "gpt-5.5", "gemini-2.5-pro"]
ADDRESS = obj(**{f"line_{n}": {"type": "string", "description": f"Line {n}."} for n in range(30)})


def counted(input_schema, model):
    tool, meter = Tool("shop", *schema(input_schema)), Meter(model)
    return dict(*parameter_tokens([tool], meter)), meter.tools([tool])[0].schema


@pytest.mark.parametrize("model", MODELS)
def test_a_parameter_costs_what_removing_it_saves(model):
    sizes, whole = counted(obj(id="string", to=ADDRESS), model)

    assert list(sizes) == ["id", "to"]
    assert sizes["to"] == pytest.approx(whole - counted(obj(id="string"), model)[1], abs=3)


@pytest.mark.parametrize("model", MODELS)
def test_parameters_share_a_definition_that_both_refer_to(model):
    address = {"$ref": "#/$defs/Address"}
    shared = obj(id="string", to=address, sender=address) | {"$defs": {"Address": ADDRESS}}
    sizes, whole = counted(shared, model)

    assert sizes["id"] == counted(obj(id="string"), model)[0]["id"]
    assert sizes["to"] == pytest.approx(sizes["sender"], abs=2)
    assert 0.9 * whole < sum(sizes.values()) <= whole


@given(wild_schemas)
def test_parameters_never_add_up_to_more_than_their_schema(input_schema):
    sizes, whole = counted(input_schema, "gpt-5.5")

    assert min(sizes.values(), default=0) >= 0
    assert sum(sizes.values()) <= max(whole, 0)
