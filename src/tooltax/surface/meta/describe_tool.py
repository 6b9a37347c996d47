"""`describe_tool`, which gives the whole definition of a tool in brief mode."""

from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.policy import Policy
from tooltax.surface.calls import Refusal, Reply
from tooltax.surface.meta.base import MetaTool
from tooltax.surface.whole_definition import DESCRIBE_TOOL, described

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy


class DescribeTool(MetaTool):
    name = DESCRIBE_TOOL["name"]

    def is_reserved(self, policy: Policy) -> bool:
        return policy.mode == "brief"

    def definition(self, mode: "ModeStrategy") -> Json | None:
        return DESCRIBE_TOOL if mode.brief else None

    def resolve(self, arguments: Json, mode: "ModeStrategy") -> Reply:
        name = arguments.get("name")
        if not isinstance(name, str):
            raise Refusal("invalid", f"{self.name} needs `name`: the name of a tool.")
        name = name.strip()
        if name not in mode.native and not mode.lookup.find(name):
            # The model sees the name behind its client's prefix.
            endings = (listed for listed in mode.native if name.endswith(f"_{listed}"))
            name = max(endings, key=len, default=name)
        exposed = mode.find(name, direct=False)
        if not exposed.allowed:
            reason = exposed.routes[0].access.best.reason
            raise Refusal("off", f"{name} is switched off: {reason}.")
        definition, shortened = exposed.tool.definition, mode.shortens(exposed)
        return Reply(described(definition, mode.name_of(exposed), shortened=shortened))
