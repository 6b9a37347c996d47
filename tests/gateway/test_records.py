import os
import time

import pytest

from tooltax.errors import TooltaxError
from tooltax.search import Lessons, learned_queries as lessons
from tooltax.sessions import LogReader, UsageLog, prune_logs
from tooltax.sessions.log import KEEP_DAYS, log_folder

LINE = '{"format":1,"time":1798884000.5,"key":"git__log","outcome":"ok","searched":true}'


def write_log(*keys):
    log = UsageLog()
    for key in keys:
        log.write(key, "ok", False)
    log.close()


def test_each_log_is_a_file_of_its_own_and_old_ones_are_pruned():
    write_log()
    write_log("a__old")
    (old,) = log_folder().iterdir()
    write_log("a__new", "a__new")
    assert sorted(call.key for call in LogReader()) == ["a__new", "a__new", "a__old"]
    long_ago = time.time() - (KEEP_DAYS + 1) * 86_400
    os.utime(old, (long_ago, long_ago))
    prune_logs()
    assert [call.key for call in LogReader()] == ["a__new", "a__new"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_that_are_no_calls_are_skipped_and_counted(tmp_path, encoding):
    bad = ["[1]", '{"key":"a"}', LINE.replace("1798884000.5", "NaN"), "[" * 10**5, LINE[:30]]
    path = tmp_path / "log.jsonl"
    path.write_bytes("\r\n".join([LINE, "", LINE, *bad]).encode(encoding))
    reader = LogReader([path])
    assert list(reader) == [(1798884000.5, "git__log", "ok", True, 0, 0)] * 2
    assert reader.skipped == len(bad)


def test_a_log_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "log.jsonl").write_text(LINE.replace('"format":1', '"format":2'))
    with pytest.raises(TooltaxError, match="Upgrade"):
        list(LogReader([tmp_path / "log.jsonl"]))


def test_lessons_are_the_latest_for_that_set_of_servers(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_LESSONS", 2)
    for query in ("one", "two", "three", "one"):
        Lessons(["a", "b"]).add(query, "a__x")
    assert Lessons(["b", "a"]).load() == [("three", "a__x"), ("one", "a__x")]
    assert Lessons(["a"]).load() == []


def test_lessons_that_teach_no_more_are_dropped(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_LESSONS", 2)
    own = Lessons(["a"])
    for number in range(5):
        own.add(f"task {number}", "a__x")
    assert own.load() == own.load() == [("task 3", "a__x"), ("task 4", "a__x")]
    assert "task 2" not in own.path.read_text()
