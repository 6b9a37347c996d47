"""What a relay is told at its start. Without a policy, none of the policy's code is loaded."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tooltax.policy import Policy
    from tooltax.results import Display


class Settings(NamedTuple):
    name: str
    """The server's name in the policy's keys and in the usage log."""
    client: str = ""
    display: "Display | None" = None
    """What the client shows of a result. Without it, the client's own introduction decides."""
    policy: "Policy | None" = None


def read_policy(path: Path | None, lines: Sequence[str] = ()) -> "Policy":
    """Read a policy from lines of TOML and a file. Access is read-write unless they say."""
    from tooltax._util.reading import parse_toml, read_text
    from tooltax._util.text import unix_newlines
    from tooltax.policy import Policy

    origin = " and ".join(filter(None, ["--set" if lines else "", str(path or "")]))
    text = unix_newlines("\n".join([*lines, read_text(path) if path else ""]))
    policy = Policy.parse(text, origin)
    return policy if "access" in parse_toml(text, origin) else replace(policy, access="read-write")
