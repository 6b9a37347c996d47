"""Every meta-tool by name, in the order in which they are listed."""

from tooltax.surface.meta.base import CALL_READ_TOOL, CALL_WRITE_TOOL, MetaTool
from tooltax.surface.meta.call_tools import CallTool
from tooltax.surface.meta.describe_tool import DescribeTool
from tooltax.surface.meta.find_tools import FindTools
from tooltax.surface.meta.read_result import ReadResult

META_TOOLS: dict[str, MetaTool] = {
    tool.name: tool
    for tool in (
        FindTools(),
        CallTool(CALL_READ_TOOL),
        CallTool(CALL_WRITE_TOOL),
        DescribeTool(),
        ReadResult(),
    )
}
