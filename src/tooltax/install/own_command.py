"""Works out the command with which a client can start this tooltax."""

import os
import re
import sys
import sysconfig
import tempfile
from pathlib import Path

from tooltax._util.folders import expanded
from tooltax._util.shell import find_program
from tooltax.clients import same_file
from tooltax.errors import TooltaxError

_IN_A_CACHE = re.compile(r"[\\/](archive-v\d+|environments-v\d+|builds-v\d+|\.cache|Caches)[\\/]")


def own_command(config: Path, *, isolated: bool = False) -> list[str]:
    """Return a command that needs no PATH, and that works for as long as `config` lasts.

    `isolated` is for an entry whose variables are meant for another Python.
    """
    environment = Path(sys.prefix)
    tagged = any((folder / "CACHEDIR.TAG").is_file() for folder in environment.parents)
    is_outlived = _is_temporary(environment) and not _is_temporary(config)
    if tagged or is_outlived or _IN_A_CACHE.search(sys.prefix):
        raise TooltaxError(
            f"This tooltax runs from a temporary environment ({environment}), which the client "
            "would soon not find. Install it for good, as with `uv tool install` or `pipx "
            "install`, and run that one."
        )
    script = find_program("tooltax", sysconfig.get_path("scripts"))
    if isolated or not script:
        # -E ignores PYTHONPATH and its kin, and -P the modules in the project's folder.
        return [sys.executable, "-EP" if isolated else "-P", "-m", "tooltax"]
    # A link on PATH outlives an upgrade that moves the environment.
    link = Path(find_program("tooltax") or script).absolute()
    return [str(link) if same_file(link, Path(script)) and not _is_temporary(link) else script]


def home_options() -> list[str]:
    """Pass on TOOLTAX_HOME, which a client that was not started from this shell lacks."""
    home = os.environ.get("TOOLTAX_HOME")
    return ["--home", str(expanded(home).absolute())] if home else []


def _is_temporary(path: Path) -> bool:
    return path.parent.resolve().is_relative_to(Path(tempfile.gettempdir()).resolve())
