"""Safe writing: files that are replaced whole, and a lock between processes."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from tooltax.errors import TooltaxError

_DRAFT = ".tooltax-{}.tmp"
# Windows replaces no file while another program, such as a virus scanner, has it open.
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1) if sys.platform == "win32" else ()


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace the file, following a link and keeping its mode. `private` means owner-only."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or pipe, such as /dev/stdout, is not replaced.
            return
        target = Path(os.path.realpath(path))
        _remove_drafts_once(target.parent)
        while not _replace(target, data, private):
            pass
    except OSError as error:
        raise TooltaxError(f"{path}: cannot be written: {error.strerror}.") from error


@contextmanager
def exclusive(path: Path, *, wait: float, when_held: str) -> Iterator[None]:
    """Hold a lock file. After waiting `wait` seconds for another holder, it raises `when_held`."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, timeout=wait, mode=0o600, thread_local=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire()
    except Timeout as error:
        raise TooltaxError(f"{path.parent}: {when_held}") from error
    except OSError as error:
        raise TooltaxError(f"{path.parent}: cannot be written: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def remove_drafts(folder: Path) -> None:
    """Remove the temporary files of killed writers, which may hold secrets.

    A writer that is still at work notices the loss and starts again.
    """
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 12)):
        with suppress(OSError):
            draft.unlink()


# Each folder is cleaned once, or two writers could keep removing each other's drafts.
_remove_drafts_once = cache(remove_drafts)


def _replace(target: Path, data: bytes, private: bool) -> bool:
    """Write a draft and rename it. Return False if another process removed the draft."""
    target.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    old_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    # The draft is never more widely readable than the file that it becomes.
    mode = 0o600 if private else 0o666 if old_mode is None else old_mode
    if sys.platform == "win32":
        mode |= stat.S_IWRITE  # A read-only draft could not be removed.
    draft = target.with_name(_DRAFT.format(os.urandom(6).hex()))
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        try:
            if old_mode is not None:
                draft.chmod(mode)  # The umask may have narrowed it.
            _rename(draft, target)
        except FileNotFoundError:
            if draft.exists():
                raise
            return False
        return True
    finally:
        draft.unlink(missing_ok=True)


def _rename(draft: Path, target: Path) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)
