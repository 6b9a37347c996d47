"""Exports whose modules are slow to import."""

from importlib import import_module

TYPE_CHECKING = False  # As in the package's root, which imports this.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


def lazy_exports(package: str, homes: "Mapping[str, str]") -> "Callable[[str], Any]":
    """A `__getattr__` for the package, which imports each name from its submodule on first use."""

    def export(name: str) -> "Any":
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return export
