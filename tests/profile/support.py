"""Writes Claude Code sessions whose usage follows from what was said in them."""

from datetime import UTC, datetime

from tests.sessions.records import write_lines
from tooltax.profile import profile
from tooltax.report.profile.data import profile_data

OUTPUT = 50


class Script:
    def __init__(self, name="s", prefix=10_000, model="claude-sonnet-4-6", start=1_798_884_000):
        self.name, self.model, self.time = name, model, start
        self.records, self.prompt, self.cached, self.prefix = [], prefix, 0, prefix

    def add(self, kind, **fields):
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat()
        self.records.append({"type": kind, "sessionId": self.name, "timestamp": stamp, **fields})
        return self

    def step(self, tool=None, tokens=0, pause=5):
        """Make a request, whose response may call a tool with a result of so many tokens."""
        self.time += pause
        read = self.cached if pause <= 300 else 0
        identity = f"{self.name}-{len(self.records)}"
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": self.prompt - read}
        message = {"id": identity, "model": self.model, "content": [{"type": "text", "text": "A"}]}
        self.add("assistant", message=message | {"usage": usage | {"output_tokens": 1}})
        message |= {"usage": usage | {"output_tokens": OUTPUT}, "stop_reason": "end_turn"}
        call = {"type": "tool_use", "id": identity, "name": tool, "input": {"key": "SECRET"}}
        self.add("assistant", message=message | {"content": [call] if tool else []})
        if tool:
            text = "SECRET" * (tokens // 2)
            result = {"type": "tool_result", "tool_use_id": identity, "content": text}
            self.add("user", message={"content": [result]})
        self.cached, self.prompt = self.prompt, self.prompt + OUTPUT + tokens
        return self

    def steps(self, count, pause=5):
        for _ in range(count):
            self.step(pause=pause)
        return self

    def compact(self):
        self.prompt, self.cached = self.prefix + 3000, self.prefix
        return self.add("system", subtype="compact_boundary")

    def offer(self, *names):
        prose = "Does a thing. " + "It has many further details to tell. " * 40
        tools = [
            {"name": n, "description": prose, "input_schema": {"type": "object"}} for n in names
        ]
        shape = {"system": [], "tools": tools}
        return self.add("api-request-shape", shapeHash=str(names), shape=shape)

    def save(self, folder):
        return write_lines(folder / f"{self.name}.jsonl", self.records)


def data(*paths, **options):
    return profile_data(profile(paths, **options))
