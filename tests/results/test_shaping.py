import copy
import json

import pytest

from tests.results.support import id_in, issues, pages, result_of, shaped_text, texts
from tooltax.errors import TooltaxError
from tooltax.results import Display, compact, parse_setting, read_result, shape_result

DATA = {"items": issues(200)}
TEXT = json.dumps(DATA, indent=2)
IMAGE = {"type": "image", "mimeType": "image/png", "data": "QUJD" * 9000}


@pytest.mark.parametrize(
    ("setting", "display"),
    [
        ("raw", Display()),
        (500, Display("script")),
        (500, Display("structured", file_characters=10_000)),
        (500, Display("structured", file_tokens=2000)),
    ],
)
def test_what_is_left_alone(setting, display):
    result = result_of(TEXT, structuredContent=DATA)
    shaped = shape_result(result, setting, display=display)
    assert shaped.result is result
    assert shaped.tokens_before == shaped.tokens_after > 2000


def test_images_and_other_fields_stay_and_the_original_is_not_changed():
    block = {"type": "text", "text": TEXT, "annotations": {"priority": 1}}
    result = {"content": [IMAGE, block], "_meta": {"trace": 1}}
    original = copy.deepcopy(result)
    shaped = shape_result(result, "compact")
    assert shaped.result == result | {"content": [IMAGE, block | {"text": compact(TEXT)}]}
    assert shaped.tokens_after < shaped.tokens_before / 2
    assert result == original


@pytest.mark.parametrize("shows", ["structured", "both"])
@pytest.mark.parametrize("structured", [DATA, {"result": DATA}, {"result": TEXT}])
def test_structured_content_that_repeats_the_text_goes(shows, structured):
    result = result_of(TEXT, structuredContent=structured)
    assert shape_result(result, "compact", display=Display(shows)).result == result_of(
        compact(TEXT)
    )


def test_structured_content_stays_where_the_model_does_not_see_it():
    shaped = shape_result(result_of(TEXT, structuredContent=DATA), 500, display=Display("content"))
    assert shaped.result["structuredContent"] == DATA
    assert "".join(pages(id_in(texts(shaped.result)[0]))) == TEXT


def test_structured_content_that_says_more_than_the_text_is_not_lost():
    result = result_of("Found 200 issues.", structuredContent=DATA)
    shown = shape_result(result, "compact", display=Display("structured")).result
    assert shown == result_of(compact(TEXT))
    both = shape_result(result, 500)
    assert texts(both.result) == ["Found 200 issues."]
    assert both.tokens_after <= 500
    assert json.loads("".join(pages(id_in(both.result["structuredContent"]["text"])))) == DATA


def test_many_blocks_are_clipped_as_one():
    parts = [json.dumps(issue, indent=2) for issue in issues(200)]
    [shown] = texts(shape_result(result_of(*parts), 500).result)
    assert "out of 200 objects" in shown
    assert "".join(pages(id_in(shown))) == "\n".join(parts)


def test_an_embedded_resource_is_clipped_in_place_but_not_reformatted():
    resource = {"type": "resource", "resource": {"uri": "repo://a/b", "text": TEXT}}
    result = {"content": [{"type": "text", "text": "Downloaded."}, resource]}
    assert shape_result(result, "compact").result is result
    first, second = shape_result(result, 500).result["content"]
    assert (first["text"], second["resource"]["uri"]) == ("Downloaded.", "repo://a/b")
    assert TEXT[:300] in second["resource"]["text"]


def test_an_error_is_clipped_but_not_reformatted():
    result = result_of(TEXT, isError=True)
    assert shape_result(result, "compact").result is result
    clipped = shape_result(result, 500).result
    assert clipped["isError"]
    assert TEXT[:300] in texts(clipped)[0]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ({"name": "read_text_file"}, {"path": "/etc/app/settings"}),
        ({"name": "read_multiple_files"}, {"paths": ["a", "b"]}),
        ({"name": "getFileContents"}, {}),
        ({"name": "git_show"}, {"revision": "HEAD:config"}),
        ({"name": "view"}, {"path": "Pipfile"}),
        ({"name": "load", "description": "Returns the contents of a stored file."}, {"id": 1}),
        ({"name": "get_object"}, {"bucket": "b", "key": "env/prod.conf"}),
        ({"name": "call"}, {"params": {"filePath": "C:\\app\\data.txt"}}),
        ({"name": "fetch"}, {"url": "https://example.com/main/package.json?raw=1"}),
        ({"name": "run"}, {"command": "cd app && cat config"}),
        ({"name": "run"}, {"command": "jq . .eslintrc"}),
    ],
)
def test_a_files_own_text_is_never_reformatted(tool, arguments):
    assert shaped_text(TEXT, "compact", tool=tool, arguments=arguments) == TEXT
    clipped = shaped_text(TEXT, 500, tool=tool, arguments=arguments)
    assert TEXT[:300] in clipped
    assert clipped.endswith(TEXT[-100:])


def test_a_diff_is_never_reformatted():
    diff = "--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n " + TEXT.replace("\n", "\n ")
    assert shaped_text(diff, "compact") == diff


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("directory_tree", {"path": "/home/me/project"}),
        ("list_files", {"folder": "src"}),
        ("read_query", {"query": "select t.id from orders t"}),
        ("read_sheet", {"filepath": "orders.xlsx"}),
        ("run", {"command": "gh api repos/a/b/issues --json number"}),
    ],
)
def test_other_results_are_compacted(name, arguments):
    assert shaped_text(TEXT, "compact", tool={"name": name}, arguments=arguments) == compact(TEXT)


@pytest.mark.parametrize(
    "result",
    [
        {},
        {"content": None},
        {"content": [7, {"type": "text"}, {"type": "resource", "resource": 1}]},
    ],
)
def test_a_malformed_result_passes(result):
    assert shape_result(result, 500) == (result, 0, 0)


def test_settings():
    assert [parse_setting(value) for value in ("raw", "compact", "5000", 800)] == [
        "raw", "compact", 5000, 800,
    ]  # fmt: skip
    for value in ("small", "", 0, "-1", True, 1.5, None):
        with pytest.raises(TooltaxError, match="results must be"):
            parse_setting(value)


def test_a_python_list_does_not_become_the_json_array_that_gemini_cli_refuses():
    names = [f"table {number}" for number in range(80)]
    assert shaped_text(repr(names), "compact", display=Display("content")) == repr(names)
    indented = json.dumps(names, indent=2)
    assert shaped_text(indented, "compact", display=Display("content")) != indented


@pytest.mark.parametrize("expression", ["[0].number", "[0].title", "[:2].number", "[0].nothing"])
def test_a_selection_is_not_one_that_gemini_cli_refuses(expression):
    arguments = {"id": id_in(shaped_text(json.dumps(issues(200)), 300)), "select": expression}
    plain = read_result(arguments)
    assert "structuredContent" not in plain
    assert read_result(arguments, display=Display("content")) == plain | {"structuredContent": {}}


def test_a_block_for_each_object_becomes_one_table_and_is_stored_whole():
    blocks = [json.dumps(issue, indent=2) for issue in issues(200)]
    assert texts(shape_result(result_of(*blocks), "compact").result) == [
        compact(json.dumps(issues(200)))
    ]
    [clipped] = texts(shape_result(result_of(*blocks), 300).result)
    assert "".join(pages(id_in(clipped))) == "\n".join(blocks)
    assert len(texts(shape_result(result_of(*blocks, "Done."), "compact").result)) == 201


def test_without_the_memory_to_shape_it_a_result_passes(monkeypatch):
    monkeypatch.setattr("tooltax.results.shaping.find_data", lambda text: bytearray(2**60))
    result = result_of(json.dumps(issues(400)))
    assert shape_result(result, 5000).result is result
