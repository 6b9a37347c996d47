"""Where tooltax keeps its own files: the platform's folders, or under TOOLTAX_HOME."""

import os
from pathlib import Path


def expanded(path: str) -> Path:
    """Expand `~` as a shell does. Unlike `Path.expanduser`, it keeps an unknown `~name`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Return the folder for what can be rebuilt."""
    if home := os.environ.get("TOOLTAX_HOME"):
        return expanded(home) / "cache"
    import platformdirs

    return platformdirs.user_cache_path("tooltax", appauthor=False)


def data_folder() -> Path:
    """Return the folder for what must be kept: logins, usage logs and install records."""
    if home := os.environ.get("TOOLTAX_HOME"):
        return expanded(home) / "data"
    import platformdirs

    return platformdirs.user_data_path("tooltax", appauthor=False)
