"""Runs a command beside the scripted model, in a network namespace that holds nothing else.

    unshare --net python -m tests.real_clients.offline FOLDER COMMAND...

The model's steps are in the folder's `steps.json`, and what it saw goes to `session.json`. The
same port serves each replay server of the folder over Streamable HTTP, at `/mcp/NAME`.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.real_clients.model import Model, gemini_event
from tests.servers.provider import _Handler, _Server

PORT = 8741
"""It is always free, since the namespace is new."""
URL = f"http://127.0.0.1:{PORT}"
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def replay_command(folder):
    return [
        sys.executable,
        "-S",
        str(Path(__file__).parents[1] / "servers/replay_server.py"),
        folder,
    ]


class _Routes(_Handler):
    def do_POST(self):
        is_mcp = self.path.startswith("/mcp/")
        if not (is_mcp or ":streamGenerateContent" in self.path):
            return super().do_POST()
        body = self.rfile.read(int(self.headers["content-length"]))
        if not is_mcp:
            event = gemini_event(self.server.provider, json.loads(body))
            return self._send(200, "text/event-stream", event, {})
        # A replay server keeps no state, so each message can have a process of its own.
        command = replay_command(self.server.folder / self.path.removeprefix("/mcp/"))
        reply = subprocess.check_output(command, input=body).decode()
        return self._send(200 if reply else 202, "application/json", reply, {})

    def do_GET(self):
        self._send(405 if self.path.startswith("/mcp/") else 404, "text/plain", "", {})


def main(folder, *command):
    folder = Path(folder)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH14x", b"lo", _UP_AND_RUNNING))
    model = Model(json.loads((folder / "steps.json").read_bytes()))
    model._server.server_close()
    model._server = _Server(("127.0.0.1", PORT), _Routes)
    model._server.provider, model._server.folder = model, folder
    del os.environ["PYTHONPATH"]
    with model:
        status = subprocess.run(command, input=b"", timeout=600).returncode
    (folder / "session.json").write_text(json.dumps([model.bodies, model.replies]))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
