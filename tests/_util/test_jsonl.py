from contextlib import closing

import pytest

from tooltax._util.jsonl import Journal, read_journal, read_lines
from tooltax.errors import TooltaxError


def test_a_torn_line_costs_only_its_own_record(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"a": 1}\n\n{"a"')
    with closing(Journal(path)) as journal:
        journal.append({"a": "x\u2028y"})
    assert list(read_journal(path)) == [{"a": 1}, None, {"format": 1, "a": "x\u2028y"}]


def test_each_kind_of_journal_has_its_own_format_number(tmp_path):
    path = tmp_path / "log.jsonl"
    with closing(Journal(path, version=2)) as journal:
        journal.append({})
    assert list(read_journal(path, version=2)) == [{"format": 2}]
    with pytest.raises(TooltaxError, match="Upgrade tooltax"):
        list(read_journal(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_foreign_file_comes_as_utf_8(tmp_path, encoding):
    path = tmp_path / "log.jsonl"
    path.write_bytes('"é"\r\n\r\n2'.encode(encoding))
    assert list(read_lines(path, foreign=True)) == ['"é"'.encode(), b"2"]
