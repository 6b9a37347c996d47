"""Measure what MCP tools cost in every model request, cut it, and prove the cut."""

from importlib import import_module

from tooltax._util.version import __version__ as __version__

TYPE_CHECKING = False  # Importing `typing` takes long, and Ctrl-C cannot be answered yet.
if TYPE_CHECKING:
    from tooltax.catalog import Catalog, Tool
    from tooltax.cost import count_request
    from tooltax.errors import TooltaxError
    from tooltax.policy import Policy
    from tooltax.search import Index
    from tooltax.sources import load
    from tooltax.surface import Surface

__all__ = ["Catalog", "Index", "Policy", "Surface", "Tool", "TooltaxError", "count_request", "load"]

# Imported on first use, so that `import tooltax` loads no tokenizer or SDK.
_HOMES = {
    "Catalog": "catalog",
    "Index": "search",
    "Policy": "policy",
    "Surface": "surface",
    "Tool": "catalog",
    "TooltaxError": "errors",
    "count_request": "cost",
    "load": "sources",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
