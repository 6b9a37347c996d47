"""One session of a real client with a scripted model, in a network namespace of its own.

    unshare --net python -m tests.servers.client_session CALLS COMMAND...

`{url}` in the command is the model's address. CALLS is a JSON list of `[name, arguments]`. The
model makes each call whether or not it was offered the tool, so a refusal is the client's own.
For the Responses API a name is `namespace/name`. If SAVE_REQUEST names a file, the last request
with tools is saved there.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.servers.provider import Call, Provider, _Handler

_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


class _Model(Provider):
    def __init__(self, calls):
        super().__init__(self._turn)
        self._server.RequestHandlerClass = _WithGemini
        self.calls = iter(calls)

    def next_call(self, body):
        """A request without tools is for a title or the like."""
        if "SAVE_REQUEST" in os.environ and (body.get("tools") or "input" in body):
            Path(os.environ["SAVE_REQUEST"]).write_text(json.dumps(body))
        return next(self.calls, None) if body.get("tools") else None

    def _refusal(self, request):
        return None

    def _turn(self, request):
        if not (call := self.next_call(request.body)):
            return "Done."
        name, arguments = call
        if request.api == "openai-responses":
            namespace, name = name.split("/")
            request.callable[name] = {"namespace": namespace}
        return Call(name, arguments, as_written=True)


class _WithGemini(_Handler):
    def do_POST(self):
        if ":streamGenerateContent" not in self.path:
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = self.server.provider.next_call(body)
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        event = f"data: {json.dumps({'candidates': [candidate]})}\n\n"
        return self._send(200, "text/event-stream", event, {})


def main(calls, *command):
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH14x", b"lo", _UP_AND_RUNNING))
    with _Model(json.loads(calls)) as model:
        words = [word.replace("{url}", model.url) for word in command]
        return subprocess.run(words, input=b"", timeout=200).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
