from .habits import HABITS as HABITS
from .installing import Installation as Installation, prepare_install as prepare_install
from .order import Order as Order
from .place import Place as Place
from .status import (
    ClientStatus as ClientStatus,
    ServerStatus as ServerStatus,
    read_status as read_status,
)
from .uninstalling import Removal as Removal, prepare_uninstall as prepare_uninstall
