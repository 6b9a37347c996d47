"""`read_result`, which is listed where results may be clipped."""

from typing import TYPE_CHECKING

from tooltax.catalog import Json
from tooltax.policy import Policy
from tooltax.results import READ_RESULT
from tooltax.surface.calls import ResultRead
from tooltax.surface.meta.base import MetaTool

if TYPE_CHECKING:
    from tooltax.surface.modes import ModeStrategy


class ReadResult(MetaTool):
    name = READ_RESULT["name"]

    def is_reserved(self, policy: Policy) -> bool:
        return policy.clips_results

    def definition(self, mode: "ModeStrategy") -> Json | None:
        is_needed = mode.policy.clips_results and mode.target.display.shows != "script"
        return READ_RESULT if is_needed else None

    def resolve(self, arguments: Json, mode: "ModeStrategy") -> ResultRead:
        return ResultRead(arguments)
