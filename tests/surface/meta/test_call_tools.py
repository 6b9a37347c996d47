import pytest

from tests.support import definition
from tests.surface.support import READS, refusal, surface_of

PARCELS = [
    definition("get_parcel", "", ["id"], READS, id="string", size="integer", filter="object"),
    definition("search", "", [], READS, input="object"),
]


@pytest.mark.parametrize(
    "written",
    [
        {"arguments": {"id": "P7", "size": "2"}},
        {"arguments": '{"id": "P7", "size": 2, "filter": null}'},
        {"id": "P7", "size": 2},
        {"arguments.id": "P7", "arguments.size": "2"},
        {"arguments": {"id": "P7"}, "size": 2, "id": "P7"},
        {"arguments": None, "params": {"id": "P7", "size": 2}},
    ],
)
def test_arguments_are_found_wherever_their_meaning_is_clear(written):
    call = surface_of(p=PARCELS).resolve("call_read_tool", {"name": "get_parcel", **written})
    assert call.arguments == {"id": "P7", "size": 2}


def test_dotted_keys_nest_without_changing_what_the_model_wrote():
    inner = {"id": "P7", "filter": {"state": "open"}}
    written = {"name": "get_parcel", "arguments": inner, "arguments.filter.city": "Oslo"}
    call = surface_of(p=PARCELS).resolve("call_read_tool", written)
    assert call.arguments["filter"] == {"state": "open", "city": "Oslo"}
    assert inner["filter"] == {"state": "open"}


def test_a_tools_own_parameter_is_not_taken_for_the_arguments():
    call = surface_of(p=PARCELS).resolve("call_read_tool", {"name": "search", "input": {"a": 1}})
    assert call.arguments == {"input": {"a": 1}}


@pytest.mark.parametrize(
    "written",
    [
        {"arguments": {"id": "P7"}, "id": "P8"},
        {"id": "P7", "arguments.id": "P8"},
        {"arguments": {"id": "P7"}, "dry_run": True},
        {"id": "P7", "arguments.filter.0": "a"},
        {"args": "P7"},
    ],
)
def test_arguments_of_unclear_meaning_are_refused(written):
    error = refusal(surface_of(p=PARCELS), "call_read_tool", {"name": "get_parcel", **written})
    assert error.kind == "invalid" and '"arguments": {' in str(error)
