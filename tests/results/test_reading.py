import json
import os
import re
import subprocess
import sys
import time

import pytest

from tests.results.support import id_in, issues, pages, shaped_text, texts
from tooltax._util.folders import data_folder
from tooltax.results import compact, read_result, store

ROWS = json.dumps({"items": issues(500)}, indent=1)


def stored(text, **options):
    return id_in(shaped_text(text, 300, **options))


def error_of(arguments, **options):
    reply = read_result(arguments, **options)
    assert reply["isError"]
    return texts(reply)[0]


def test_find_shows_each_match_where_it_stands():
    [reply] = texts(read_result({"id": stored(ROWS), "find": "MODULE 250"}))
    heading, offset, passage = re.split(r"\n\[offset=(\d+)]\n", reply)
    assert heading == f"1 match in {len(ROWS):,} characters."
    assert '"number": 1250' in passage
    assert ROWS.startswith(passage, int(offset))


def test_find_goes_on_from_an_offset_until_all_is_shown():
    arguments, shown = {"id": stored(ROWS), "find": "Crash"}, ""
    while True:
        reply, *more = texts(read_result(arguments, 1000))
        assert reply.startswith("500 matches")
        assert len(reply) < 6000
        shown += reply
        if not more:
            break
        arguments["offset"] = int(re.search(r"offset=(\d+)", more[0])[1])
    assert re.findall(r"module (\d+)", shown) == list(map(str, range(500)))


def test_find_sees_through_json_escapes():
    result_id = stored(json.dumps([*issues(99), {"name": "Zoë (a+b)"}]))
    assert texts(read_result({"id": result_id, "find": "Zoë (a+b)"}))[0].startswith("1 match ")


@pytest.mark.parametrize(
    ("text", "expression", "expected"),
    [
        (ROWS, "items[?number > `1497`].user.login", '["user1","user2"]'),
        (ROWS, "length(items)", "500"),
        ("Rows [1]: " + repr(issues(99)), "[-1].number", "1098"),
        ("\n".join(map(json.dumps, issues(99))), "max([].number)", "1098"),
        ("[" + "1.10, " * 999 + "2.50]", "[?@ > `2`]", "[2.50]"),
    ],
    ids=["filter", "count", "python", "lines", "digits"],
)
def test_select(text, expression, expected):
    assert texts(read_result({"id": stored(text), "select": expression})) == [expected]


def test_select_says_when_the_data_was_cut_off_or_has_no_such_key():
    result_id = stored(ROWS[: ROWS.index("module 400")])
    count, note = texts(read_result({"id": result_id, "select": "length(items[].title)"}))
    assert count == "400"
    assert "cut off" in note
    assert "the keys items" in texts(read_result({"id": result_id, "select": "rows"}))[1]


def test_a_large_selection_is_clipped_and_can_be_read_too():
    [reply] = texts(read_result({"id": stored(ROWS), "select": "items"}, 500))
    assert len(reply) < 2500
    assert json.loads("".join(pages(id_in(reply)))) == issues(500)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"id": None}, "needs the id"),
        ({"id": 7}, "must be a string"),
        ({"id": "../../logins"}, "is not a result's id"),
        ({"id": "0" * 12}, "unknown or has expired"),
        ({"offset": -1}, "offset must be"),
        ({"offset": 10**400}, "offset must be"),
        ({"offset": float("nan")}, "offset must be"),
        ({"select": "items[?"}, "select failed"),
        ({"select": "sum(items)"}, "select failed"),
        ({"select": "(" * 999}, "select failed"),
        ({"select": "|".join(["[@,@]"] * 40)}, "far more"),
        ({"select": "items", "find": "a"}, "alone"),
    ],
)
def test_bad_arguments_get_a_clear_error(arguments, cause):
    assert cause in error_of({"id": stored(json.dumps({"items": issues(60)}))} | arguments)


def test_an_id_works_only_for_its_caller():
    result_id = stored(ROWS, caller="ann")
    assert result_id == stored(ROWS, caller="ann") != stored(ROWS, caller="bo")
    assert "".join(pages(result_id, caller="ann")) == ROWS
    assert "unknown" in error_of({"id": result_id}, caller="bo")


def test_another_process_reads_it_and_loads_no_heavy_library():
    program = f"""
import sys
from tooltax.results import read_result, shape_result
assert read_result({{"id": "{stored(ROWS)}"}})["content"][0]["text"].startswith('{{\\n "items"')
assert not {{"bpe_openai", "jmespath", "mcp", "numpy", "pydantic"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_only_the_owner_can_read_the_store():
    stored(ROWS)
    [path] = (data_folder() / "results").iterdir()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_old_results_expire():
    result_id = stored(ROWS)
    [path] = (data_folder() / "results").iterdir()
    os.utime(path, (0, time.time() - 8 * 86_400))
    assert "expired" in error_of({"id": result_id})
    stored(ROWS + " ")
    assert not path.exists()


def test_a_full_store_drops_the_oldest_and_refuses_what_cannot_fit(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", len(ROWS) * 3 // 2)
    first, second = stored(ROWS), stored(ROWS + " ")
    assert "expired" in error_of({"id": first})
    assert "".join(pages(second)) == ROWS + " "
    assert shaped_text(ROWS * 2, 300) == compact(ROWS * 2)


def test_what_cannot_be_stored_is_not_clipped():
    data_folder().mkdir(parents=True)
    (data_folder() / "results").write_text("A file is in the folder's place.")
    assert shaped_text(ROWS, 300) == compact(ROWS)
