"""A relay whose two ends the test plays itself, and commands that run the real one."""

import json

from tests.gateway.support import envelope
from tests.support import TOOLTAX, definition
from tooltax.wrap import WrapSettings, read_policy
from tooltax.wrap.messages import params_of
from tooltax.wrap.relay import Relay

READS = {"readOnlyHint": True}
PROSE = "It is explained at length here, with units and formats. " * 40
TOOLS = [
    definition("read", f"Read a row. {PROSE}", hints=READS, row="integer"),
    definition("write", f"Write a row. {PROSE}", row="integer", table="string"),
    definition("drop", f"Drop a table. {PROSE}", table="string"),
]


def wrapped(command, *options):
    return [*TOOLTAX, "wrap", *options, "--", *command]


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(number, name, /, **arguments):
    return request(number, "tools/call", name=name, arguments=arguments)


def modern(message, capabilities=None, **more):
    return message | {"params": message["params"] | {"_meta": envelope(capabilities or {})} | more}


def reply(number, **result):
    return {"jsonrpc": "2.0", "id": number, "result": result}


def words(text):
    return [{"type": "text", "text": text}]


def text_of(message):
    return "\n".join(block["text"] for block in message["result"]["content"])


class Ends:
    """The server's end answers `tools/list` from `pages`, unless that is None."""

    def __init__(self, *lines, tools=TOOLS, client="gemini"):
        self.pages = [tools]
        self.at_client, self.at_server, self.lists = [], [], []
        self._unread = []
        policy = read_policy(None, lines) if lines else None
        settings = WrapSettings("db", client, policy)
        self.relay = Relay(settings, self.at_client.append, self._unread.append)

    def client(self, message):
        """Send as the client. Return what then reached the server, and the client."""
        return self._exchange(self.relay.from_client, message)

    def server(self, message):
        return self._exchange(self.relay.from_server, message)

    def listed(self):
        tools, params = [], {}
        while params is not None:
            page = self.client(request("list", "tools/list", **params))[1][0]["result"]
            tools += page["tools"]
            params = {"cursor": page["nextCursor"]} if "nextCursor" in page else None
        return {tool["name"]: tool for tool in tools}

    def run(self, message, **result):
        """Make a call that the server answers with `result`. Return what both ends got."""
        sent, answered = self.client(message)
        if sent:
            answered = self.server(reply(message["id"], **result or {"content": words("done")}))[1]
        return (sent[0] if sent else None), answered[0]

    def _exchange(self, take, message):
        marks = len(self.at_server), len(self.at_client)
        take(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")
        while self._unread:
            self._serve(self._unread.pop(0))
        self.relay.write_log()
        return _parsed(self.at_server[marks[0] :]), _parsed(self.at_client[marks[1] :])

    def _serve(self, line):
        [asked] = _parsed([line])
        if not (isinstance(asked, dict) and asked.get("method") == "tools/list" and self.pages):
            self.at_server.append(line)
            return
        self.lists.append(asked)
        number = {"1": 1, "2": 2}.get(str(params_of(asked).get("cursor")), 0)
        more = {"nextCursor": str(number + 1)} if self.pages[number + 1 :] else {}
        page = reply(asked.get("id"), tools=self.pages[number], **more)
        self.relay.from_server(json.dumps(page).encode() + b"\n")


def _parsed(lines):
    def parse(line):
        try:
            return json.loads(line)
        except (ValueError, RecursionError):
            return line

    return [parse(line) for chunk in lines for line in chunk.removesuffix(b"\n").split(b"\n")]
