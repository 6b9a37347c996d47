import base64
import json
import random
import re
import string

import pytest
from hypothesis import given, strategies as st

from tests.results.support import id_in, issues, pages, real_results, shaped_text
from tooltax.cost.tokenizers import load_bpe
from tooltax.results import estimate_tokens

seeded = random.Random(0)


def drawn(alphabet, length=30_000):
    return "".join(seeded.choices(alphabet, k=length))


TEXTS = {
    "rows": json.dumps(issues(2000)),
    "long fields": json.dumps(
        [issue | {"body": f"Build {issue['number']} fails. " * 900} for issue in issues(10)]
    ),
    "keys": json.dumps({f"key{number}": number for number in range(9000)}),
    "json lines": "\n".join(map(json.dumps, issues(900))),
    "cut off": json.dumps(issues(2000), indent=1)[:-77],
    "log": "".join(f"12:00:{n % 60:02} worker {n} finished its job\r\n" for n in range(4000)),
    "base64": base64.b64encode(seeded.randbytes(40_000)).decode(),
    "hex": seeded.randbytes(40_000).hex(),
    "digits": drawn(string.digits),
    "punctuation": drawn(string.punctuation),
    "one letter": "a" * 90_000,
    "two letters": "ab" * 50_000,
    "brackets": "]" * 50_000,
    "zero bytes": "\0" * 50_000,
    "spaces and tabs": " \t" * 50_000,
    "combining marks": "e\u0301\u0327\u0316" * 9000,
    "chinese": "这是一个很长的结果，其中包含许多行文字。" * 2000,
    "rare chinese": drawn([chr(code) for code in range(0x4E00, 0x9FA5)]),
    "russian": "Сервер вернул очень длинный ответ, который нужно сократить. " * 900,
    "emoji": drawn([chr(code) for code in range(0x1F600, 0x1F640)]),
}


@pytest.mark.parametrize("limit", [500, 5000])
@pytest.mark.parametrize("kind", TEXTS)
def test_a_clipped_result_is_about_the_limit(kind, limit):
    assert 0.6 <= load_bpe("o200k")(shaped_text(TEXTS[kind], limit)) / limit <= 1.4


@pytest.mark.parametrize("kind", TEXTS)
def test_the_original_comes_back_exactly_in_bounded_pages(kind):
    read = list(pages(id_in(shaped_text(TEXTS[kind], 5000))))
    assert "".join(read) == TEXTS[kind]
    assert max(map(load_bpe("o200k"), read)) <= 1.4 * 5000


@given(
    st.text(st.characters() | st.sampled_from('[]{}",:\n\ud800'), min_size=1), st.integers(1, 400)
)
def test_any_text_is_shown_or_can_be_read_back(piece, limit):
    text = "Log " + piece * (600 // len(piece))
    shown = shaped_text(text, limit, tool={"name": "read_file"})
    assert shown == text or "".join(pages(id_in(shown), limit)) == text


def test_long_fields_are_shortened_before_rows_are_left_out():
    shown = shaped_text(TEXTS["long fields"], 2000)
    assert all(str(number) in shown for number in range(1000, 1010))
    assert "characters omitted" in shown
    assert "items omitted" not in shown


@pytest.mark.parametrize(("kind", "total"), [("rows", 2000), ("json lines", 900)])
def test_rows_that_are_left_out_are_counted_and_the_last_stays(kind, total):
    shown = shaped_text(TEXTS[kind], 1000)
    rows = shown.count("Crash in module")
    assert f"table of {rows} out of {total:,} objects, each of those shown with" in shown
    assert f"[… {total - rows:,} of {total:,} items omitted …]" in shown
    assert f"module {total - 1}\t" in shown


def test_clipped_text_says_exactly_what_is_missing():
    text = TEXTS["log"]
    _, shown = shaped_text(text, 1000).split("\n", 1)
    mark = r"\[… ([\d,]+) of [\d,]+ characters \(([\d,]+) of 4,000 lines\) omitted"
    mark += r", from offset=(\d+) …]\n"
    head, characters, lines, offset, tail = re.split(mark, shown)
    missing = text[int(offset) : int(offset) + int(characters.replace(",", ""))]
    assert head + missing + tail == text
    assert f"{len(missing.splitlines()):,}" == lines


def test_a_result_just_over_the_limit_stays_whole():
    assert shaped_text(TEXTS["log"], int(estimate_tokens(TEXTS["log"]) / 1.08)) == TEXTS["log"]


def test_data_among_much_prose_is_compacted_before_it_is_clipped():
    text = json.dumps(issues(150), indent=1) + TEXTS["log"][:30_000]
    shown = shaped_text(text, 3000)
    assert "Crash in module 149" in shown and "offset" not in shown
    assert "".join(pages(id_in(shown))) == text


def test_a_page_is_shown_as_text_unless_it_is_a_file():
    script = "<script>" + "var x = 1;" * 5000 + "</script>"
    body = '<p>Fish &amp; <b>chips</b></p><a href="/menu">Menu</a>' * 20
    page = f"<!DOCTYPE html><html><head>{script}</head><body>{body}</body></html>"
    assert "\nFish & chips\n(/menu) Menu\n" in shaped_text(page, 1000)
    assert "<head><script>var" in shaped_text(page, 1000, arguments={"path": "index.html"})


@pytest.mark.parametrize("text", ["[" * 90_000, "[" * 400 + "1," * 9000 + "1" + "]" * 400])
def test_deep_nesting_is_clipped_as_text(text):
    assert "".join(pages(id_in(shaped_text(text, 1000)))) == text


def test_real_results_stay_near_the_limit(data):
    count = load_bpe("o200k")
    large = [result for result in real_results(data) if len(result["text"]) > 15_000][::3]
    sizes = sorted(count(shaped_text(result["text"], 2000)) / 2000 for result in large)
    assert 0.7 <= sizes[len(sizes) // 4] <= sizes[len(sizes) * 3 // 4] <= 1.1
    assert sizes[-1] <= 1.4
