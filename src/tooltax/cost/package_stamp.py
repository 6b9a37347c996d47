"""Telling one install of a library from another without importing it."""

from importlib.util import find_spec
from pathlib import Path


def install_stamp(package: str) -> str | None:
    """Return a cache key that changes when the package does, or None if it is not installed."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return None
    # Reading a version through importlib.metadata would take longer than a cached count.
    return f"{spec.origin}@{Path(spec.origin).stat().st_mtime_ns}"
