"""The tool list that a client gets through `wrap`, for those who count it."""

from tooltax.catalog import Json
from tooltax.policy import Policy
from tooltax.results import Display
from tooltax.sessions import used_tools
from tooltax.wrap.brief import BriefTools
from tooltax.wrap.tools import Tools


def shown_tools(name: str, definitions: list[Json], policy: Policy, display: Display) -> list[Json]:
    """Return what a relay that started now would list for these definitions."""
    brief = BriefTools(used_tools(name)) if policy.mode == "brief" else None
    tools = Tools(name, definitions, policy, display, brief)
    return [*filter(None, map(tools.shown, definitions)), *tools.added]
