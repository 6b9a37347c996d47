from .choosing import Choice as Choice
from .hook import answer_hook as answer_hook
from .installing import (
    Installation as Installation,
    InstallRequest as InstallRequest,
    prepare_install as prepare_install,
)
from .scope_files import ScopeFiles as ScopeFiles
from .status import (
    ClientStatus as ClientStatus,
    ServerStatus as ServerStatus,
    read_status as read_status,
)
from .uninstalling import Removal as Removal, prepare_uninstall as prepare_uninstall
