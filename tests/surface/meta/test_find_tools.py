import json
import random
import statistics

import pytest

from tests.support import definition
from tests.surface.support import READS, TRACKER, WRITE, enum, real_servers, surface_of, text
from tooltax.catalog import Catalog, Server, Tool
from tooltax.surface import Search, Surface, one_line_suffices, signature
from tooltax.surface.whole_definition import check_code

POINT = {
    "type": "object",
    "properties": {"x": text("Across"), "y": {"type": "number"}},
    "required": ["x"],
}


def reply(surface, *names, **search):
    return surface.replies.text(Search("a task", **search), map(surface.searchable.resolve, names))


def exact(surface, name):
    return surface.replies.text(Search(name), [])


def test_a_signature_has_types_enums_defaults_and_meanings():
    tool = definition(
        "draw",
        "Draw a\n  line.",
        ["points"],
        style=enum("solid", "dashed", default="solid", description="How it looks"),
        points={"type": "array", "items": {"$ref": "#/$defs/point"}},
        width={"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}], "default": None},
        ids={"type": "array", "items": {"type": ["string", "integer"]}},
        day={"type": "string", "format": "date"},
    )
    tool["inputSchema"]["$defs"] = {"point": POINT}
    own = signature(Tool("s", tool))
    assert own.complete
    assert own.text.splitlines() == [
        "Draw a line.",
        "  points: {x: string /* Across */, y?: number}[]",
        '  style?: "solid"|"dashed" = "solid" // How it looks',
        "  width?: integer (min 1)",
        "  ids?: (string|integer)[]",
        "  day?: string (date)",
    ]


def test_a_recursive_or_huge_schema_is_cut_and_says_how_to_get_the_whole():
    tree = definition("tree", hints=READS, **{f"p{n}": {"$ref": "#"} for n in range(30)})
    wide = definition("wide", hints=READS, **{f"p{n}": "string" for n in range(3000)})
    surface = surface_of(s=[tree, wide])
    for tool in (tree, wide):
        short = reply(surface, tool["name"])
        assert len(short) < 10_000 and "exact name to see it all" in short
    assert json.loads(exact(surface, "tree").splitlines()[1]).items() <= tree.items()


@pytest.mark.parametrize(
    ("node", "suffices"),
    [
        ("string", True),
        (enum("a", "b"), True),
        ({"type": "array", "items": {"type": "string"}}, True),
        (POINT, False),
        ("object", False),
        ({"type": "array", "items": POINT}, False),
        (enum(*"abcdefghijk"), False),
        ({"type": "string", "pattern": "^[A-Z]+-[0-9]+$"}, False),
    ],
)
def test_whether_one_line_suffices(node, suffices):
    assert one_line_suffices(Tool("s", definition("x", "", ["a"], a=node, b=POINT))) == suffices


def test_a_reply_names_the_call_tool():
    assert reply(surface_of(WRITE), "get_issue", "delete_issue", "labels", limit=2) == (
        "get_issue (use call_read_tool)\nRead one issue.\n  id: string // The issue's id\n\n"
        "delete_issue (use call_write_tool)\nRemove an issue.\n  id: string // The issue to remove"
        f'\n  send "checked": "{check_code(TRACKER[4])}"\n\nNext best: labels.'
    )


def test_an_exact_name_gets_all_but_the_output_schema():
    prose = "Read it.\nFor example:\n    read(1)" + " And more." * 400
    plain = definition("plain", prose, ["id"], READS, id=text("In full. " * 200))
    bounded = definition("bounded", "Read.", [], READS, id={"type": "string", "maxLength": 3})
    output = {"outputSchema": {"type": "object", "description": "Not for the model"}}
    surface = surface_of(s=[plain | output, bounded | output])
    assert exact(surface, "plain") == (
        f"plain (use call_read_tool)\n{prose}\n  id: string // {'In full. ' * 200}".strip()
    )
    assert '"maxLength":3' in exact(surface, "bounded")
    assert "Not for the model" not in exact(surface, "bounded")


@pytest.mark.parametrize("notes", [2, 8, 30])
def test_the_next_best_names_take_their_room_from_the_lower_hits(notes):
    note = text("What it means. " * notes)
    tools = [
        definition(f"tool_{number}", "Do it.", ["a"], a=note, b=note, c=note)
        for number in range(30)
    ]
    surface, ranked = surface_of(WRITE, s=tools), [tool["name"] for tool in tools]
    answer, hits_alone = reply(surface, *ranked), reply(surface, *ranked[:5])
    assert len(answer) <= len(hits_alone)
    assert answer.split("\n\n")[0] == hits_alone.split("\n\n")[0]
    assert answer.splitlines()[-1].startswith("Next best: ")
    shown = {exposed.tool.name: whole for exposed, whole in surface.replies.shown_in(answer)}
    assert list(shown) == ranked[:20] and not shown["tool_9"]


@pytest.mark.parametrize("ending", [". ", ": ", " - ", "\n"])
def test_boilerplate_does_not_stand_in_for_a_purpose(ending):
    opening = "This tool is part of the suite " + "and so on " * 200 + "forever" + ending
    tools = [definition(f"t{n}", f"{opening}Ship crate {n}.", hints=READS) for n in range(6)]
    answer = reply(surface_of(s=tools), "t1", "t2")
    assert "Ship crate 1." in answer and "Ship crate 2." in answer and "[short]" in answer
    assert surface_of('listed = ["t1"]', s=tools).listed == {"s__t1": "t1() Ship crate 1"}
    assert surface_of('mode = "brief"', s=tools).tools[1]["description"] == "Ship crate 0."


def test_a_reply_says_when_to_search_in_other_words():
    def answer(query, confidence, description="Read the issue."):
        surface = surface_of(s=[definition("get", description, hints=READS)])
        return surface.replies.text(Search(query, confidence=confidence), surface.searchable)

    assert answer("read an issue", 0.4).startswith("get (")
    assert answer("order a pizza", 0.2).startswith("No tool fits this well. Search again")
    assert "another language. Search again in English." in answer("читать задачу", 0.4)
    assert "Search again in the tools' language." in answer("read an issue", 0.4, "读取问题")


def test_a_switched_off_match_is_mentioned_and_takes_no_place():
    answer = reply(surface_of(), "delete_issue", "get_issue", limit=1)
    assert answer.startswith("Matching but switched off: delete_issue (access is read-only")
    assert "\nget_issue (" in answer
    assert reply(surface_of(), "get_issue", "delete_issue").startswith("get_issue (")
    assert reply(surface_of(), "delete_issue").startswith("No tool that can be called matches.")


def test_a_cut_note_does_not_end_at_the_number_of_a_list():
    note = "The part of the record that is to be fetched. Options: 1. get, " + "and on " * 90
    tool = Tool("s", definition("x", "", ["a"], a=text(note)))
    assert signature(tool, 100).text.endswith("to be fetched.")


def test_instructions_and_absent_servers():
    advice = "Always give the repository. " * 30
    down = Server("mail", status="failed", error="run `tooltax login mail`")
    surface = Surface(Catalog((Server.from_definitions("t", TRACKER, instructions=advice), down)))
    answer = reply(surface, "get_issue")
    assert "mail is unavailable: run `tooltax login mail`." in answer
    assert advice[:100] in answer and advice.strip() not in answer
    by_server = reply(surface, server="t")
    assert advice.strip() in by_server and "mail" not in by_server
    assert "The tools of t: t__get_issue, t__get_user, t__list_issues." in by_server


def test_real_replies_are_small_and_name_every_required_parameter(data):
    surface = surface_of(WRITE, **real_servers(data))
    tools = random.Random(0).sample(surface.searchable.tools, 800)
    sizes = []
    for start in range(0, len(tools), 5):
        answer = surface.replies.text(Search("a task"), tools[start : start + 5])
        sizes.append(len(answer.encode()))
        for tool in tools[start : start + 5]:
            assert all(f"\n  {name}: " in answer for name in tool.input_schema.get("required", ()))
    assert statistics.median(sizes) <= 3000
