import gzip
import json
import re

from tooltax.results import read_result, shape_result


def issues(count, body="Fails on start."):
    return [
        {
            "number": 1000 + number,
            "title": f"Crash in module {number}",
            "state": "open",
            "user": {"login": f"user{number % 7}", "type": "User"},
            "body": body,
        }
        for number in range(count)
    ]


def result_of(*texts, **others):
    return {"content": [{"type": "text", "text": text} for text in texts], **others}


def texts(result):
    return [block["text"] for block in result["content"] if block["type"] == "text"]


def shaped_text(text, setting, **options):
    [shown] = texts(shape_result(result_of(text), setting, **options).result)
    return shown


def id_in(text):
    return re.search(r'read_result\(id="(\w+)"\)', text)[1]


def pages(result_id, setting=5000, **options):
    """Follows the replies' own directions to the end."""
    arguments = {"id": result_id}
    while True:
        page, *more = texts(read_result(arguments, setting, **options))
        yield page
        if not more:
            return
        offset = re.search(rf'read_result\(id="{result_id}", offset=(\d+)\)', more[0])[1]
        arguments["offset"] = int(offset)


def real_results(data):
    for path in sorted((data / "results").glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)
