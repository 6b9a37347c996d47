from .backend import Backend as Backend, DryRunBackend as DryRunBackend, NoResult as NoResult
from .caller import Caller as Caller
from .events import (
    Event as Event,
    SearchEvent as SearchEvent,
    logging_to as logging_to,
)
from .functions import Function as Function, Functions as Functions
from .pool.backend import Pool as Pool
from .pool.catalog_cache import CatalogCache as CatalogCache
from .pool.prompts_resources import ITEM_FIELDS as ITEM_FIELDS
from .toolbox import Toolbox as Toolbox
