"""Moves lines between the client and the server, with a thread for each direction.

A thread waits while its reader is behind, so back-pressure reaches the writer as it would direct.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import FileIO, RawIOBase
from typing import IO

from tooltax.connect import MAX_MESSAGE_BYTES
from tooltax.sessions import prune_logs
from tooltax.wrap.relay import Relay
from tooltax.wrap.settings import WrapSettings
from tooltax.wrap.steps import warn

_BUFFER = 2**16
_SECONDS_FOR_HELD_CALLS = 30.0
_SECONDS_OF_SILENCE = 0.2
_SECONDS_BETWEEN_WRITES = 0.02
_SECONDS_BEFORE_PRUNING = 30.0


class Outlet:
    """Writes lines in the order in which they were put. `put` never waits, and `flush` may."""

    def __init__(self, stream: IO[bytes] | RawIOBase) -> None:
        self._stream = stream
        self._lines: deque[bytes] = deque()
        self._writing = threading.Lock()
        self.put = self._lines.append
        self.broken = False

    def __bool__(self) -> bool:
        return bool(self._lines)

    def flush(self, pieces: Iterable[bytes] = ()) -> None:
        """Write what has been put, and then the pieces of one more line with nothing between."""
        with self._writing:
            while self._lines:
                self._write(self._lines.popleft())
            for piece in pieces:
                self._write(piece)
                if self.broken:
                    break

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._stream.write(rest) :]
        except (OSError, ValueError):
            self.broken = True

    def close(self) -> None:
        self.flush()
        with self._writing, suppress(OSError):
            self._stream.close()


class Streams:
    """Joins this process's standard input and output to a server's."""

    def __init__(
        self,
        settings: WrapSettings,
        to_server: IO[bytes] | RawIOBase,
        from_server: IO[bytes],
        end: Callable[[], None],
    ) -> None:
        self._client = Outlet(_claim_output())
        self._server = Outlet(to_server)
        self._end_input = end
        self._relay = Relay(settings, self._client.put, self._server.put)
        self._lines_relayed = 0
        self._busy = False
        self._unlogged = threading.Event()
        self._logging = threading.Lock()
        threading.excepthook = _give_up
        threading.Thread(target=self._keep_log, daemon=True).start()
        self._output = threading.Thread(target=self._relay_server, args=[from_server], daemon=True)
        self._output.start()
        pruning = threading.Timer(_SECONDS_BEFORE_PRUNING, prune_logs)
        pruning.daemon = True
        pruning.start()
        threading.Thread(target=self._relay_client, daemon=True).start()

    def drain(self) -> None:
        """Pass on what a server wrote before it ended. A process that it left may hold the pipe."""
        relayed = -1
        while self._output.is_alive() and (self._busy or relayed != self._lines_relayed):
            relayed = self._lines_relayed
            self._output.join(_SECONDS_OF_SILENCE)
        with self._logging:
            self._relay.write_log()

    def _keep_log(self) -> None:
        """Write the log apart from the calls, which a slow disk must not hold up."""
        while self._unlogged.wait():
            self._unlogged.clear()
            with self._logging:
                self._relay.write_log()
            time.sleep(_SECONDS_BETWEEN_WRITES)

    def _relay_client(self) -> None:
        with suppress(OSError), open(0, "rb", _BUFFER, closefd=False) as lines:
            while line := lines.readline(MAX_MESSAGE_BYTES + 1):
                if len(line) <= MAX_MESSAGE_BYTES:
                    self._relay.from_client(line)
                elif self._relay.refuses_unread(line):
                    deque(_pieces(line, lines), maxlen=0)
                else:
                    self._server.flush(_pieces(line, lines))
                self._server.flush()
                if self._client:
                    self._client.flush()
                    self._unlogged.set()
        self._relay.settled.wait(_SECONDS_FOR_HELD_CALLS)
        self._server.flush()
        self._client.flush()
        self._end_input()

    def _relay_server(self, lines: IO[bytes]) -> None:
        # Closing it tells the server that nobody reads any more.
        with suppress(OSError), lines:
            while line := lines.readline(MAX_MESSAGE_BYTES + 1):
                self._busy = True
                if len(line) <= MAX_MESSAGE_BYTES:
                    self._relay.from_server(line)
                else:
                    self._client.flush(_pieces(line, lines))
                if self._server:  # To wait here for a server that waits for us would be for ever.
                    threading.Thread(target=self._server.flush, daemon=True).start()
                self._client.flush()
                if not self._unlogged.is_set():
                    self._unlogged.set()
                self._lines_relayed += 1
                self._busy = False
                if self._client.broken:
                    break
        self._client.close()


def _pieces(start: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the start of a line that is too long to hold, and then the rest of it."""
    yield (piece := start)
    while not piece.endswith(b"\n") and (piece := stream.readline(_BUFFER)):
        yield piece


def _give_up(failure: threading.ExceptHookArgs) -> None:
    """End when a thread has failed, as for lack of memory, or the client would wait for ever."""
    warn(f"The relay cannot go on: {failure.exc_type.__name__}.")
    os._exit(2)


def _claim_output() -> FileIO:
    """Move the protocol off descriptor 1, so that a stray print goes to standard error."""
    output = FileIO(os.dup(1), "w")
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.set_blocking(0, True)
        os.set_blocking(output.fileno(), True)
    return output
