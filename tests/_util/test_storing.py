import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tooltax._util.cache import Cache
from tooltax._util.writing import exclusive, remove_drafts, write_atomically
from tooltax.errors import TooltaxError


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_writing_follows_a_link_and_keeps_the_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o664)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert (link.is_symlink(), real.read_text(), mode(real)) == (True, "new", 0o664)


def test_a_private_file_is_for_its_owner_only(tmp_path):
    path = tmp_path / "new" / "secret"
    write_atomically(path, "x", private=True)
    assert (mode(path), mode(path.parent)) == (0o600, 0o700)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(TooltaxError, match="No space left"):
        write_atomically(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_the_next_run_removes_the_draft_of_a_killed_one(tmp_path):
    killed = (
        "import os, pathlib, sys; from tooltax._util.writing import write_atomically\n"
        "os.fsync = lambda _: os._exit(9); write_atomically(pathlib.Path(sys.argv[1]), 'secret')"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "a"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["secret"]
    (tmp_path / ".tooltax-mine.tmp").touch()
    write_atomically(tmp_path / "b", "new")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".tooltax-mine.tmp", "b"]


def test_a_writer_whose_draft_is_removed_starts_again(tmp_path, monkeypatch):
    others = [lambda: None, lambda: remove_drafts(tmp_path)]
    monkeypatch.setattr(os, "fsync", lambda _: others.pop()())
    write_atomically(tmp_path / "a", "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "new")]


def test_writers_at_once_lose_nothing():
    entries = [{f"{writer}-{n}": b"v" for n in range(300)} for writer in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Cache("c").put_many, entries))
    assert len(Cache("c").get_many(key for batch in entries for key in batch)) == 1200


def test_a_damaged_cache_is_rebuilt():
    cache = Cache("c")
    cache.put("a", b"1")
    cache.path.write_bytes(b"not a database" * 100)
    assert cache.get("a") is None
    cache.put("a", b"2")
    assert cache.get("a") == b"2"


def test_a_damaged_value_is_a_miss():
    cache = Cache("c")
    cache.put("a", b"the right value")
    cache.path.write_bytes(cache.path.read_bytes().replace(b"right", b"wrong"))
    assert cache.get("a") is None


def test_a_cache_that_cannot_be_written_is_empty(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TOOLTAX_HOME", str(tmp_path / "file"))
    Cache("c").put("a", b"1")
    assert Cache("c").get("a") is None


def test_a_lock_keeps_others_out_until_its_holder_is_killed(tmp_path):
    holding = (
        "import pathlib, sys; from tooltax._util.writing import exclusive\n"
        "with exclusive(pathlib.Path(sys.argv[1]), wait=0, when_held=''): input('held')"
    )
    lock = tmp_path / "run" / "lock"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holding, lock], **pipes) as holder:
        assert holder.stdout.read(4) == b"held"
        with (
            pytest.raises(TooltaxError, match="run: is in use"),
            exclusive(lock, wait=0, when_held="is in use."),
        ):
            pass
        holder.kill()
    with exclusive(lock, wait=0, when_held="is in use."):
        assert mode(lock) == 0o600
