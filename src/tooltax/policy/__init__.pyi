from .access import Decision as Decision, Guard as Guard, ToolAccess as ToolAccess
from .model import (
    GRANTING as GRANTING,
    RESTRICTING as RESTRICTING,
    Access as Access,
    AuditSettings as AuditSettings,
    Merge as Merge,
    Mode as Mode,
    Override as Override,
    Policy as Policy,
    Split as Split,
    Tightening as Tightening,
)
from .patterns import (
    PolicyEntry as PolicyEntry,
    ServerNames as ServerNames,
    is_pattern as is_pattern,
    name_matches as name_matches,
)
from .renamed_servers import absent_server as absent_server
