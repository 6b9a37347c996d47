"""Saved lists as they were at a git revision. Nothing that git holds is ever launched."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tooltax._util.reading import decode
from tooltax._util.shell import find_program
from tooltax._util.text import one_line
from tooltax.catalog import Catalog
from tooltax.errors import TooltaxError
from tooltax.sources import load, parse_saved


def catalog_at(ref: str, path: Path) -> Catalog | None:
    """Read a saved list, or a folder of them, at `ref`. Return None if it did not exist yet."""
    if not path.exists():
        raise TooltaxError(f"{path}: no such file or folder. --base compares one that git tracks.")
    real = path.resolve()
    folder = real if real.is_dir() else real.parent
    if ref == "HEAD" and not _git(folder, "rev-list", "-n1", "--ignore-missing", "HEAD", "--"):
        return None  # A hook also runs before a repository's first commit.
    commit = _commit(ref, folder)
    names = os.fsdecode(_git(folder, "ls-tree", "-z", "--name-only", commit)).split("\0")
    if real.is_dir():
        files = {name: _file(folder, commit, name) for name in names if _is_json(name)}
        return _load_folder(path, {name: data for name, data in files.items() if data}, ref)
    if real.name not in names:
        return None
    origin = f"{ref}:{path}"
    return parse_saved(decode(_file(folder, commit, real.name), origin), origin, path=str(path))


def _commit(ref: str, folder: Path) -> str:
    # On standard input a revision can never be taken for an option.
    reply = _git(folder, "cat-file", "--batch-check", stdin=f"{ref}^{{commit}}\n")
    if not (found := re.fullmatch(rb"([0-9a-f]+) commit \d+\n", reply)):
        raise TooltaxError(
            f"--base: git has no revision {ref[:200]!r}. Fetch it first; in GitHub Actions, set "
            "`fetch-depth: 0` on actions/checkout and name a branch as origin/BRANCH."
        )
    return found[1].decode()


def _file(folder: Path, commit: str, name: str) -> bytes:
    """Read a file at a commit. What is no file, such as a link out of the repository, is empty."""
    reply = _git(folder, "cat-file", "--batch", "--follow-symlinks", stdin=f"{commit}:./{name}\n")
    header, _, content = reply.partition(b"\n")
    return content.removesuffix(b"\n") if b" blob " in header else b""


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json") and Path(name).name == name


def _load_folder(folder: Path, files: dict[str, bytes], ref: str) -> Catalog | None:
    """Read a copy of the folder, so that the same files are named and skipped on both sides."""
    if not files:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, folder.resolve().name)
        copy.mkdir(exist_ok=True)
        for name, data in files.items():
            (copy / name).write_bytes(data)
        try:
            catalog = load(copy)
            for server in catalog.servers:
                if server.error:
                    raise TooltaxError(server.error)
        except TooltaxError as error:
            raise TooltaxError(str(error).replace(str(copy), f"{ref}:{folder}")) from error
    return catalog


def _git(folder: Path, *arguments: str, stdin: str = "") -> bytes:
    # A hook runs with GIT_DIR set, which would make git take `folder` for the top of the tree.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    if not (git := find_program("git")):
        raise TooltaxError("--base needs git, which is not on PATH.")
    try:
        done = subprocess.run(
            [git, *arguments], cwd=folder, env=env, input=os.fsencode(stdin), capture_output=True
        )
    except OSError as error:
        raise TooltaxError(
            f"--base needs git, which could not be run: {error.strerror}."
        ) from error
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace"), 400)
        raise TooltaxError(f"--base: git cannot read {folder}: {said}")
    return done.stdout
