from .entries import (
    ConfiguredServer as ConfiguredServer,
    Entry as Entry,
    command_words as command_words,
    resolve_entry as resolve_entry,
)
from .exposure import Exposure as Exposure, up_front as up_front
from .gateways import Gateway as Gateway, name_limit as name_limit, runs_gateway as runs_gateway
from .layers import (
    Layer as Layer,
    counted_layers as counted_layers,
    existing_layers as existing_layers,
    is_installed as is_installed,
    places as places,
    readable_layers as readable_layers,
)
from .machine import Machine as Machine
from .naming import Naming as Naming, RuleFilter as RuleFilter, rules_about as rules_about
from .profile import ClientProfile as ClientProfile, Dialect as Dialect, Scope as Scope
from .record import RECORD_NAME as RECORD_NAME, Record as Record, is_record as is_record
from .serving import (
    PROJECT_VARIABLE as PROJECT_VARIABLE,
    RELAY_PREFIX as RELAY_PREFIX,
    record_setup as record_setup,
    same_file as same_file,
)
from .settings import (
    Settings as Settings,
    opencode_permissions as opencode_permissions,
    strings_in as strings_in,
    zed_permissions as zed_permissions,
)
from .setup import (
    ClientSetup as ClientSetup,
    added_environment as added_environment,
    effective as effective,
    find_setup as find_setup,
    is_off as is_off,
    layered_setup as layered_setup,
    named_setup as named_setup,
)
from .table import (
    CLIENTS as CLIENTS,
    UNKNOWN_CLIENT as UNKNOWN_CLIENT,
    client_profile as client_profile,
)
from .variables import variables_in as variables_in
