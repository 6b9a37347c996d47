"""Records in the forms that Claude Code 2.1, Codex 0.177 and the gateway write."""

import json

NOON = "2027-01-02T12:00:00.000Z"


def write_lines(path, records, ending="\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    path.write_text("\n".join(lines) + ending, encoding="utf-8")
    return path


def logged(key, time=1_798_884_000):
    return {"format": 1, "time": time, "key": key, "outcome": "ok", "searched": False}


def said(text="hello", at=NOON):
    message = {"role": "user", "content": text}
    return {"type": "user", "message": message, "timestamp": at, "sessionId": "s"}


def used(name, call_id, arguments=None, at=NOON):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments or {}}
    message = {"role": "assistant", "content": [{"type": "text", "text": "Now."}, block]}
    return {"message": message, "type": "assistant", "timestamp": at, "sessionId": "s"}


def rolled(kind, **payload):
    return {"timestamp": NOON, "type": kind, "payload": payload}


def function_call(name, call_id, arguments="{}", **more):
    fields = {"name": name, "call_id": call_id, "arguments": arguments} | more
    return rolled("response_item", type="function_call", **fields)
