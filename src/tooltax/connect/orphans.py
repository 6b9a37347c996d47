"""The last defence against leaving servers behind when this process ends abruptly.

Each server has a process group of its own, which a signal sent to tooltax does not reach.
The handlers for signals and for exit are installed only while a server runs.
Windows needs none of this: its job objects end with the process that holds them.
"""

import atexit
import os
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SECONDS_BEFORE_KILL = 0.3

_groups: set[int] = set()


@contextmanager
def guarding(group: int) -> Iterator[None]:
    """Kill the group when the block is left, or when a signal that nobody handles arrives."""
    if sys.platform == "win32":
        yield
        return
    if not _groups:
        atexit.register(_end_servers)
    _groups.add(group)
    _swap_handlers(signal.SIG_DFL, _end_with_servers)
    try:
        yield
    except KeyboardInterrupt:  # A second Ctrl-C is raised anywhere, also in an orderly ending.
        end_families({group})
        raise
    finally:
        _signal({group}, kill=True)
        _groups.discard(group)
        if not _groups:
            atexit.unregister(_end_servers)
            _swap_handlers(_end_with_servers, signal.SIG_DFL)


def _swap_handlers(old: "signal._HANDLER", new: "signal._HANDLER") -> None:
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == old:
                signal.signal(number, new)


def _end_with_servers(number: int, _frame: object) -> None:
    _end_servers()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _end_servers() -> None:
    end_families(_groups)


def end_families(groups: set[int]) -> None:
    if groups:
        end_groups(groups | detached_from(groups))


def detached_from(groups: set[int]) -> set[int]:
    """Find the groups that descendants have moved to, as a browser that a server starts does.

    Ask while the servers run: once a parent is gone, nothing leads to its children.
    """
    children = defaultdict(list)
    family = []
    for process, parent, group in _process_table():
        if group in groups:
            family.append((process, group))
        else:
            children[parent].append((process, group))
    for process, _ in family:
        family += children.pop(process, [])
    return {group for _, group in family} - groups


def end_groups(groups: set[int]) -> None:
    _signal(groups, kill=False)
    try:
        time.sleep(_SECONDS_BEFORE_KILL)
    finally:  # Also after one more Ctrl-C.
        _signal(groups, kill=True)


def _process_table() -> Iterator[tuple[int, int, int]]:
    """Yield the id, parent and group of every process. Windows has no groups."""
    if sys.platform != "win32":
        import psutil

        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                yield pid, psutil.Process(pid).ppid(), os.getpgid(pid)


def _signal(groups: set[int], *, kill: bool) -> None:
    if sys.platform != "win32":
        for group in list(groups):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL if kill else signal.SIGTERM)
