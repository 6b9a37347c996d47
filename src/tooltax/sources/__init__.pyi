from .command_line import (
    command_spec as command_spec,
    example_spec as example_spec,
    is_url as is_url,
    url_spec as url_spec,
    without_secrets as without_secrets,
)
from .inventory import Inventory as Inventory, ProjectFile as ProjectFile, renamed as renamed
from .loading import LoadedSources as LoadedSources, read as read
from .request import (
    Interaction as Interaction,
    RequestOptions as RequestOptions,
    Source as Source,
    SourceRequest as SourceRequest,
    as_tuple as as_tuple,
    load as load,
)
from .resolving import resolve as resolve
from .saved import SNAPSHOT_FORMAT as SNAPSHOT_FORMAT, parse_saved as parse_saved
