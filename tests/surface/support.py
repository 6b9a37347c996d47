"""A small tracker's tools, and short ways to ask a surface about them."""

import json
from functools import cache

import pytest

from tests.support import catalog_of, definition
from tooltax.policy import Policy
from tooltax.surface import Refusal, Surface

READS = {"readOnlyHint": True}
ADDS = {"readOnlyHint": False, "destructiveHint": False}
WRITE = 'access = "read-write"\n'


def enum(*values, **more):
    return {"type": "string", "enum": list(values), **more}


def text(description):
    return {"type": "string", "description": description}


TRACKER = [
    definition("get_issue", "Read one issue.", ["id"], READS, id=text("The issue's id")),
    definition(
        "list_issues",
        "List issues. Use get_issue for details.",
        ["repo"],
        READS,
        repo="string",
        state=enum("open", "closed", default="open"),
        limit="integer",
        tags={"type": "array", "items": {"type": "string"}},
    ),
    definition("get_user", "Read a user.", ["id"], READS, id={"type": "integer"}),
    definition(
        "create_issue", "Open an issue.", ["repo", "title"], ADDS, repo="string", title="string"
    ),
    definition("delete_issue", "Remove an issue.", ["id"], id=text("The issue to remove")),
    definition(
        "labels",
        "Manage labels.",
        ["action"],
        action=enum("list", "create", "delete"),
        label="string",
    ),
    definition("cache", "The cache.", method=enum("stats", "purge", default="purge")),
    definition("hooks", "Hooks.", op=enum("pause", "drop"), repo="string"),
    definition("board", "The board.", ["command"], command="string"),
]


def surface_of(policy="", target=None, **servers):
    return Surface(catalog_of(**(servers or {"t": TRACKER})), Policy.parse(policy), target)


def refusal(surface, name, arguments=None):
    with pytest.raises(Refusal) as caught:
        surface.resolve(name, arguments)
    return caught.value


def outcome(surface, name, arguments=None):
    """The verdict on a call, or the kind of its refusal."""
    try:
        return surface.resolve(name, arguments).decision.verdict
    except Refusal as error:
        return error.kind


def shown(surface, name):
    return next(tool for tool in surface.tools if tool["name"] == name)


def names(surface):
    return [tool["name"] for tool in surface.tools]


@cache
def real_servers(data):
    paths = sorted((data / "catalogs").glob("*.json"))
    return {path.stem: json.loads(path.read_text("utf-8"))["tools"] for path in paths}
