"""An MCP server over stdio that starts in milliseconds and misbehaves on request.

    python scripted_server.py [--tools SAVED_LIST] [--version both|legacy|modern] [--fault NAME]...
        [--log FILE]

A call to any tool echoes `{"tool", "arguments"}` as text and as structured content. These
arguments make it do more, in this order:

    progress=N    send N progress notifications      sleep=S   wait; a cancellation ends the wait
    crash=true    exit with status 3                 fail=TEXT answer with a JSON-RPC error
    ask=REQUEST   put `{"method", "params"}` to the client, and echo its `answer`
    tools=LIST    list these from now on, and announce the change
    size=N        add a text of N characters         result=OBJECT  answer with exactly this
    error=OBJECT  answer with exactly this error     send=MESSAGE   send it first, `times` times
    depth=N       answer with N nested arrays
    block=S       work for that long without reading anything, and log that it `finished`
"""

import argparse
import itertools
import json
import os
import signal
import sys
import threading
import time

FAULTS = {
    "hang": "never answers, and outlives the end of its input",
    "hang-on-list": "answers all but tools/list",
    "exit": "exits with status 3 at once",
    "crash-on-call": "exits with status 3 in the middle of any call",
    "junk": "prints lines of junk on stdout",
    "glued-junk": "prints junk without a newline before each message",
    "malformed": "adds a tool without a schema",
    "endless": "always has a next page",
    "repeat-cursor": "always gives the same cursor",
    "empty-cursor": "ends its list with an empty cursor",
    "grandchild": "starts a process that shares its pipes and never ends",
    "detached": "the same in a session of its own",
    "stubborn": "ignores SIGTERM and the end of its input",
    "ignore-probe": "does not answer server/discover",
    "die-on-probe": "exits on server/discover",
    "refuse-first-probe": "refuses the version of the first server/discover, and not of the next",
    "future": "speaks only a version that does not exist yet",
    "short-listen": "ends each subscription at once",
    "cancel-listen": "the same, by a notification",
    "early-roots": "asks for roots as soon as it is initialized",
    "no-tools": "declares no tools, and refuses to list them",
}
MODERN = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
ECHO = {
    "name": "echo",
    "description": "Return the arguments.",
    "inputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True},
}


class Refusal(Exception):
    def __init__(self, code, message, data=None):
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Server:
    def __init__(self, options):
        self.options = options
        self.faults = set(options.fault)
        self.tools = [ECHO]
        if options.tools:
            with open(options.tools, encoding="utf-8") as file:  # noqa: PTH123
                saved = json.load(file)
            self.tools = saved["tools"] if isinstance(saved, dict) else saved
        self.version = None
        self.subscription = None
        self.cancelled = {}
        self.answers = {}
        self.numbers = itertools.count(1)
        self.writing = threading.Lock()

    def log(self, entry):
        if self.options.log:
            with open(self.options.log, "a", encoding="utf-8") as file:  # noqa: PTH123
                file.write(json.dumps(entry) + "\n")

    def send(self, **message):
        junk = b"Starting up...\n\xff\xfe\n{}\n" if "junk" in self.faults else b""
        junk += b"loading... " if "glued-junk" in self.faults else b""
        with self.writing:
            sys.stdout.buffer.write(junk + json.dumps({"jsonrpc": "2.0", **message}).encode())
            sys.stdout.buffer.write(b"\n")
            sys.stdout.buffer.flush()

    def serve(self):
        for line in sys.stdin.buffer:
            message = json.loads(line)
            self.log(message)
            method, params = message.get("method"), message.get("params", {})
            if method is None:
                if waiting := self.answers.get(message["id"]):
                    waiting.put(message)
            elif method == "notifications/initialized" and "early-roots" in self.faults:
                self.send(id="roots", method="roots/list")
            elif method == "notifications/cancelled":
                self.cancelled.pop(params["requestId"], threading.Event()).set()
            elif {"sleep", "ask"} & set(params.get("arguments") or ()):
                self.cancelled[message["id"]] = threading.Event()
                threading.Thread(target=self.answer, args=[message], daemon=True).start()
            elif "id" in message:
                self.answer(message)

    def answer(self, request):
        params = request.get("params", {})
        handler = getattr(self, "on_" + request["method"].replace("/", "_"), None)
        try:
            if handler is None:
                raise Refusal(-32601, "Method not found")
            result = handler(request["id"], params)
        except Refusal as refusal:
            self.send(id=request["id"], error=refusal.error)
            return
        if result is not None:
            modern = VERSION_KEY in params.get("_meta", {})
            self.send(
                id=request["id"], result={"resultType": "complete"} | result if modern else result
            )

    def greeting(self):
        tools = {} if "no-tools" in self.faults else {"tools": {"listChanged": True}}
        instructions = self.options.instructions
        return {"capabilities": tools} | ({"instructions": instructions} if instructions else {})

    def on_server_discover(self, number, params):
        if "die-on-probe" in self.faults:
            os._exit(1)
        if refusing := self.faults & {"refuse-first-probe", "future"}:
            self.faults.discard("refuse-first-probe")
            supported = ["2099-01-01" if "future" in refusing else MODERN]
            raise Refusal(-32022, "Unsupported protocol version", {"supported": supported})
        if "ignore-probe" in self.faults:
            return None
        if self.options.version == "legacy":
            raise Refusal(-32601, "Method not found")
        self.version = "modern"
        return {
            "supportedVersions": [MODERN],
            "ttlMs": 0,
            "cacheScope": "private",
        } | self.greeting()

    def on_initialize(self, number, params):
        if "modern" in (self.options.version, self.version):
            raise Refusal(-32022, "Unsupported protocol version", {"supported": [MODERN]})
        self.version = "legacy"
        about = {"name": "scripted", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "serverInfo": about} | self.greeting()

    def on_ping(self, number, params):
        return {}

    def on_subscriptions_listen(self, number, params):
        self.subscription = {"_meta": {"io.modelcontextprotocol/subscriptionId": number}}
        acknowledged = {"notifications": params["notifications"]} | self.subscription
        self.send(method="notifications/subscriptions/acknowledged", params=acknowledged)
        if "cancel-listen" in self.faults:
            self.send(method="notifications/cancelled", params={"requestId": number})
        return {} if "short-listen" in self.faults else None

    def on_tools_list(self, number, params):
        if "hang-on-list" in self.faults:
            return None
        if "no-tools" in self.faults:
            raise Refusal(-32601, "Method not found")
        tools = self.tools + ([{"name": "broken"}] if "malformed" in self.faults else [])
        start = int(params.get("cursor") or 0)
        end = start + (self.options.page_size or len(tools))
        page = {"tools": tools[start:end]}
        if end < len(tools) or "endless" in self.faults:
            page["nextCursor"] = str(end)
        elif "repeat-cursor" in self.faults:
            page["nextCursor"] = "0"
        elif "empty-cursor" in self.faults:
            page["nextCursor"] = ""
        return page | ({"ttlMs": 0, "cacheScope": "private"} if self.version != "legacy" else {})

    def on_tools_call(self, number, params):
        arguments = params.get("arguments") or {}
        self.report_progress(params.get("_meta", {}).get("progressToken"), arguments)
        if "sleep" in arguments:
            cancelled = self.cancelled.get(number)
            if cancelled is None or cancelled.wait(arguments["sleep"]):
                return None
        if "block" in arguments:
            time.sleep(arguments["block"])
            self.log({"finished": params["name"]})
        if arguments.get("crash") or "crash-on-call" in self.faults:
            print("out of cheese", file=sys.stderr, flush=True)
            os._exit(3)
        for _ in range(arguments.get("times", 1) if "send" in arguments else 0):
            self.send(**arguments["send"])
        if "error" in arguments:
            raise Refusal(**arguments["error"])
        if "depth" in arguments:
            return {"deep": json.loads("[" * arguments["depth"] + "]" * arguments["depth"])}
        if "fail" in arguments:
            raise Refusal(-32050, arguments["fail"], {"tool": params["name"]})
        echo = {"tool": params["name"], "arguments": arguments}
        if "ask" in arguments:
            if self.version != "legacy" and "inputResponses" not in params:
                return {"resultType": "input_required", "inputRequests": {"q": arguments["ask"]}}
            echo["answer"] = params.get("inputResponses", {}).get("q") or self.ask(arguments["ask"])
        if "tools" in arguments:
            self.change_tools(arguments["tools"])
        texts = [json.dumps(echo), *(["x" * arguments["size"]] if "size" in arguments else [])]
        content = [{"type": "text", "text": text} for text in texts]
        return arguments.get("result") or {"content": content, "structuredContent": echo}

    def report_progress(self, token, arguments):
        for step in range(arguments.get("progress", 0) if token is not None else 0):
            progress = {
                "progressToken": token,
                "progress": step + 1,
                "total": arguments["progress"],
            }
            self.send(method="notifications/progress", params=progress)

    def ask(self, request):
        import queue

        number = f"ask-{next(self.numbers)}"
        self.answers[number] = queue.SimpleQueue()
        self.send(id=number, **request)
        reply = self.answers[number].get()
        return reply.get("result", reply.get("error"))

    def change_tools(self, tools):
        self.tools = tools
        if self.version == "legacy" or self.subscription:
            self.send(method="notifications/tools/list_changed", params=self.subscription or {})


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tools", help="a saved list to serve")
    parser.add_argument("--version", choices=["both", "legacy", "modern"], default="both")
    parser.add_argument("--fault", action="append", choices=FAULTS, default=[])
    parser.add_argument("--page-size", type=int)
    parser.add_argument("--instructions", type=os.path.expandvars, help="$NAME is filled in")
    parser.add_argument("--stderr", type=os.path.expandvars, help="printed first; $NAME too")
    parser.add_argument("--delay", type=float, default=0, help="seconds before it reads anything")
    parser.add_argument("--log", help="gets JSON lines: {pid} of each process, and each message")
    server = Server(parser.parse_known_args()[0])
    if server.options.stderr:
        print(server.options.stderr, file=sys.stderr, flush=True)
    if "stubborn" in server.faults:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if {"grandchild", "detached"} & server.faults:
        import subprocess

        sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]
        child = subprocess.Popen(sleeper, start_new_session="detached" in server.faults)
        server.log({"pid": child.pid})
    server.log({"pid": os.getpid()})
    if "exit" in server.faults:
        os._exit(3)
    time.sleep(300 if "hang" in server.faults else server.options.delay)
    server.serve()
    if "stubborn" in server.faults:
        time.sleep(300)


if __name__ == "__main__":
    main()
