import os
import time

import pytest

from tooltax.errors import TooltaxError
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_lines_that_are_no_calls_are_skipped_and_counted(tmp_path, encoding):
    bad = ["[1]", '{"key":"a"}', LINE.replace("1798884000.5", "NaN"), "[" * 10**5, LINE[:30]]
    path = tmp_path / "log.jsonl"
    path.write_bytes("\r\n".join([LINE, "", LINE, *bad]).encode(encoding))
    reader = LogReader([path])
    calls = [(call.time, call.key, call.outcome, call.searched) for call in reader]
    assert calls == [(1798884000.5, "git__log", "ok", True)] * 2
    assert reader.skipped == len(bad)


def test_a_log_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "log.jsonl").write_text(LINE.replace('"format":1', '"format":2'))
    with pytest.raises(TooltaxError, match="Upgrade"):
        list(LogReader([tmp_path / "log.jsonl"]))
