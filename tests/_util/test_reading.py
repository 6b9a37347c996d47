import json

import pytest
from hypothesis import given, strategies as st

from tooltax._util import reading
from tooltax._util.spans import children, root_start
from tooltax.errors import TooltaxError

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*,]}"\\é \n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('k/"'), inner),
    max_leaves=12,
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_every_unicode_encoding_reads_alike(tmp_path, encoding):
    path = tmp_path / "a.json"
    path.write_bytes('{\r\n"name": "größe"}'.encode(encoding))
    assert reading.parse_json(reading.read_text(path), "a") == {"name": "größe"}


def test_a_legacy_code_page_is_refused_with_its_line():
    with pytest.raises(TooltaxError, match=r"a\.json, line 2: not UTF-8"):
        reading.decode('{\n"name": "größe"}'.encode("cp1252"), "a.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3, column 1: not valid JSON: Expecting ','"),
        (" \n", "is empty"),
        ("[" * 200_000, "nested too deeply"),
        ("9" * 5000, "number too long"),
    ],
    ids=["comma", "empty", "deep", "long"],
)
def test_broken_json_names_its_cause(text, message):
    with pytest.raises(TooltaxError, match=message):
        reading.parse_json(text, "a.json")


def test_half_a_surrogate_pair_is_replaced_and_a_whole_one_kept():
    text = r'["\ud83d", "\ud83d\ude00", "\\ud83d"]'
    assert reading.parse_json(text, "a") == ["\ufffd", "😀", r"\ud83d"]


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 2**20)
    path = tmp_path / "big.json"
    path.write_bytes(b" " * (2**20 + 1))
    with pytest.raises(TooltaxError, match="limit of 1 MiB"):
        reading.read_text(path)


@given(json_values)
def test_comments_and_trailing_commas_are_blanked_in_place(value):
    text = f'/* "a\n */ [ // it\'s "b\n{json.dumps(value)}, /* ] */ ] // end'
    plain = reading.blank_comments(text)
    assert json.loads(plain) == [value]
    assert (len(plain), plain.count("\n")) == (len(text), text.count("\n"))


@given(st.dictionaries(st.text('k:,"'), json_values), st.sampled_from([None, 0, 2]))
def test_spans_cover_each_member(members, indent):
    text = " " + json.dumps(members, indent=indent)
    spans = children(text, root_start(text))
    assert {span.key: json.loads(text[span.value_start : span.end]) for span in spans} == members


def test_a_later_format_is_refused():
    assert reading.stored_format({}, 1, "a") == 1
    with pytest.raises(TooltaxError, match="Upgrade tooltax"):
        reading.stored_format({"format": 2}, 1, "a")
    with pytest.raises(TooltaxError, match="whole number"):
        reading.stored_format({"format": True}, 1, "a")


def test_yaml_gives_only_what_json_has():
    text = "base: &base {port: 80}\n1: {<<: *base, since: 2026-01-02}\n"
    assert reading.parse_yaml(text, "a.yaml") == {
        "base": {"port": 80},
        "1": {"port": 80, "since": "2026-01-02"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("env:\n  KEY: hunter2: x", "line 2, column 15: not valid YAML"),
        ("KEY: *hunter2", "undefined alias"),
        ("KEY: !hunter2 x", "not valid YAML"),
        ("KEY: !!int hunter2", "not valid YAML"),
        ("a: &a [*a]", "not valid YAML"),
        ("0: &0 []\n" + "".join(f"{n + 1}: &{n + 1} [*{n}, *{n}]\n" for n in range(40)), "aliases"),
    ],
    ids=["syntax", "alias", "tag", "value", "cycle", "expansion"],
)
def test_broken_yaml_names_its_cause_and_no_value(text, message):
    with pytest.raises(TooltaxError, match=message) as caught:
        reading.parse_yaml(text, "a.yaml")
    assert "hunter2" not in str(caught.value)
