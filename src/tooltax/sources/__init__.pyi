from .command_line import (
    SourceRequest as SourceRequest,
    example_spec as example_spec,
    is_plain as is_plain,
    is_url as is_url,
    without_secrets as without_secrets,
)
from .inventory import Inventory as Inventory, ProjectFile as ProjectFile, renamed as renamed
from .loading import Reading as Reading, load as load, read as read
from .resolving import resolve as resolve
from .saved import SNAPSHOT_FORMAT as SNAPSHOT_FORMAT, parse_saved as parse_saved
