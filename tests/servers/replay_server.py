"""scripted_server.py, but each call gets a result that was saved for it.

    python replay_server.py FOLDER

The folder holds `tools.json`, and in `results.json` a list of `[tool, result]`. A tool gives its
results in that order, and then "Done.". Each call is added to `calls.jsonl`.
"""

import json
import sys
from argparse import Namespace
from pathlib import Path

from scripted_server import Server


class ReplayServer(Server):
    def __init__(self, folder):
        tools = folder / "tools.json"
        unused = dict.fromkeys(["log", "instructions", "page_size"])
        super().__init__(Namespace(tools=tools, version="legacy", fault=[], **unused))
        self.folder = folder
        self.results = json.loads((folder / "results.json").read_bytes())

    def on_tools_call(self, number, params):
        name = params["name"]
        with (self.folder / "calls.jsonl").open("a+", encoding="utf-8") as log:
            log.seek(0)
            earlier = sum(json.loads(line)[0] == name for line in log)
            log.write(json.dumps([name, params.get("arguments") or {}]) + "\n")
        left = [result for tool, result in self.results if tool == name][earlier:]
        return left[0] if left else {"content": [{"type": "text", "text": "Done."}]}


if __name__ == "__main__":
    ReplayServer(Path(sys.argv[1])).serve()
