from .approvals import Approvals as Approvals, Verdict as Verdict
from .config_files import (
    Layer as Layer,
    counted_layers as counted_layers,
    existing_layers as existing_layers,
    is_installed as is_installed,
    places as places,
    readable_layers as readable_layers,
)
from .dialect import Dialect as Dialect, Entry as Entry, Scope as Scope
from .discovery import (
    find_setup as find_setup,
    named_setup as named_setup,
    record_setup as record_setup,
)
from .entries import (
    ConfiguredServer as ConfiguredServer,
    command_words as command_words,
    resolve_entry as resolve_entry,
)
from .environment import Machine as Machine, same_file as same_file
from .first_request import FirstRequest as FirstRequest, up_front as up_front
from .installed_gateway import (
    InstalledGateway as InstalledGateway,
    name_limit as name_limit,
    runs_gateway as runs_gateway,
)
from .naming import Naming as Naming
from .profile import ClientProfile as ClientProfile
from .record import RECORD_NAME as RECORD_NAME, Record as Record, is_record as is_record
from .registry import (
    CLIENTS as CLIENTS,
    READABLE_CLIENTS as READABLE_CLIENTS,
    client_profile as client_profile,
    display_of as display_of,
)
from .settings import Settings as Settings, strings_in as strings_in
from .setup import (
    ClientSetup as ClientSetup,
    added_environment as added_environment,
    layered_setup as layered_setup,
)
from .unknown import UNKNOWN_CLIENT as UNKNOWN_CLIENT
from .variables import HELD as HELD
from .wrapped_entry import (
    Launch as Launch,
    Wrapper as Wrapper,
)
