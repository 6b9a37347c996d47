"""What a relay is told at its start. Without a policy, none of the policy's code is loaded."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tooltax.policy import Policy


class WrapSettings(NamedTuple):
    name: str
    """The server's name in the policy's keys and in the usage log."""
    client: str = ""
    """The id of a known client. Without it, the client's own introduction counts."""
    policy: "Policy | None" = None


def read_policy(path: Path | None, lines: Sequence[str] = ()) -> "Policy":
    """Read a policy, whose keys the lines of TOML replace. Access is read-write unless set."""
    from tooltax._util.reading import parse_toml, read_text
    from tooltax._util.text import unix_newlines
    from tooltax.policy import Policy

    policy = Policy(access="read-write")
    for text, origin in ((read_text(path) if path else "", str(path)), ("\n".join(lines), "--set")):
        if text:
            read = Policy.parse(text, origin)
            keys = parse_toml(unix_newlines(text), origin).keys() - {"format"}
            given = {key: getattr(read, key) for key in keys}
            given["tools"] = {**policy.tools, **read.tools}
            policy = replace(policy, **given)
    return policy
