"""Which MCP SDK tooltax needs. `provisional` holds every use of that SDK's unstable parts.

Importing this package does not import the SDK, which may be of any version or absent.
"""

from functools import cache

from tooltax.errors import TooltaxError

_OLDEST = (2, 4)
_REQUIREMENT = "mcp>=2.4,<2.5"


@cache
def require_sdk() -> None:
    """Raise an error that names the SDK version needed, unless it is installed."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        installed = version("mcp")
    except PackageNotFoundError:
        installed = ""
    release = tuple(int(number) for number in installed.split(".")[:2] if number.isdigit())
    if release < _OLDEST:
        found = f"version {installed}" if installed else "none"
        raise TooltaxError(
            f"Connecting to MCP servers needs the MCP SDK 2.4 ({_REQUIREMENT}), and this "
            f"environment has {found}. Run `pip install '{_REQUIREMENT}'`, or give tooltax an "
            "environment of its own (`uv tool install tooltax`). Saved lists of tools and your own "
            "functions work without it."
        )
