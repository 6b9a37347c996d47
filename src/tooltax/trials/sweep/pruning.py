"""A policy without the tools that never win."""

import tomlkit

from tooltax._util.text import unix_newlines
from tooltax.trials.sweep.summary import Sweep


def pruned_policy(result: Sweep, base_text: str = "") -> str | None:
    """The policy that the sweep ran under, with more in `deny`. None if there is nothing to deny.

    A tool that was recut is left in: what lost was the cut, and not the native tool.
    """
    surface = result.surface
    losers = [key for key in result.never_win if surface.catalog.get(key)]
    if not losers or len(losers) == len(surface.reachable):
        return None
    document = tomlkit.parse(unix_newlines(base_text) or "format = 1\n")
    deny = tomlkit.array()
    deny.extend(dict.fromkeys([*surface.policy.deny, *losers]))
    document["deny"] = deny.multiline(True)
    heading = "# `deny` has the tools that never won in a sweep. This removes capability.\n"
    return heading + tomlkit.dumps(document)
