from .direct import example_spec as example_spec, is_plain as is_plain
from .inventory import Inventory as Inventory, ProjectFile as ProjectFile
from .reading import Reading as Reading, load as load, read as read
from .request import (
    SourceRequest as SourceRequest,
    is_url as is_url,
    without_secrets as without_secrets,
)
from .resolving import resolve as resolve
from .roster import renamed as renamed
from .saved import SNAPSHOT_FORMAT as SNAPSHOT_FORMAT, parse_saved as parse_saved
