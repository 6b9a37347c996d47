from .direct import ClientLoad as ClientLoad, client_load as client_load
from .installed import (
    Served as Served,
    current_load as current_load,
    gateway_load as gateway_load,
    installed_load as installed_load,
    policy_of as policy_of,
    served_by as served_by,
    surface_of as surface_of,
    unlisted as unlisted,
)
