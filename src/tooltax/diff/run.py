"""The functions behind `tooltax diff` and `tooltax snapshot`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from tooltax._util.folders import expanded
from tooltax._util.reading import read_text
from tooltax._util.text import one_line
from tooltax.catalog import Catalog, Json, digest
from tooltax.cost import Meter, TaskShape
from tooltax.diff.comparing import Diff, compare
from tooltax.diff.revision import catalog_at
from tooltax.diff.snapshots import snapshot_of
from tooltax.errors import TooltaxError
from tooltax.sources import RequestOptions, Source, SourceRequest, parse_saved


class IncompleteListing(TooltaxError):
    """Some server could not be read in full, so its missing tools would pass for removed."""


@dataclass(frozen=True)
class Snapshot:
    catalog: Catalog
    data: Json
    """The content of the snapshot's file."""
    stale: bool = False
    """Whether the file that was checked is missing, or holds something else."""
    diff: Diff | None = None
    """What changed since a stale file, if it exists."""


def diff(
    *sources: Source,
    base: str | None = None,
    model: str | None = None,
    price: str | None = None,
    calls: int = TaskShape.calls,
    queries: str | os.PathLike[str] | None = None,
    **options: Unpack[RequestOptions],
) -> Diff:
    """Compare two sources, the old one first.

    With `base`, the old one is a saved list or folder at that git revision, and the new one may be
    left out. With `queries`, a file of labelled requests, their recall is compared too. Raises
    `IncompleteListing` if a server on either side cannot be read in full.
    """
    request = SourceRequest.of(*sources, **options)
    meter = Meter(model, price=price, calls=calls)
    sides = request.split()
    if not (len(sides) == 2 if base is None else len(sides) <= 2 and request.sources):
        raise TooltaxError(
            "diff takes two sources, OLD and NEW, or a saved list and --base REF. "
            "To compare several servers at once, save each side with `tooltax snapshot`."
        )
    path = request.sources[0] if request.sources else ""
    old = sides[0].read().catalog if base is None else catalog_at(base, expanded(path))
    if old is None:
        request.interaction.notice(f"{path} is not in {base}, so every tool counts as added.")
        old = Catalog()
    new = sides[-1].read().catalog
    _require_whole(old, new, consequence="nothing was compared")
    meter = meter.for_default(new.model or old.model)
    return compare(old, new, meter, Path(queries) if queries else None)


def snapshot(
    *sources: Source, check: str | os.PathLike[str] | None = None, **options: Unpack[RequestOptions]
) -> Snapshot:
    """Read the sources into the stored form, and compare that with the file `check` if given.

    Nothing is written. Raises `IncompleteListing` if a server cannot be read in full.
    """
    catalog = SourceRequest.of(*sources, **options).read().catalog
    _require_whole(catalog, consequence="there is no snapshot")
    data = snapshot_of(catalog)
    if check is None:
        return Snapshot(catalog, data)
    path = Path(check)
    if not path.exists():
        return Snapshot(catalog, data, stale=True)
    # The file is only parsed, so nothing that it holds is ever launched.
    saved = parse_saved(read_text(path), str(path))
    if digest(snapshot_of(saved)) == digest(data):
        return Snapshot(catalog, data)
    return Snapshot(catalog, data, stale=True, diff=compare(saved, catalog, Meter()))


def _require_whole(*catalogs: Catalog, consequence: str) -> None:
    servers = [server for catalog in catalogs for server in catalog.servers]
    names = [one_line(s.name, 80) for s in servers if s.status != "ok" or s.dropped]
    if names:
        listed = ", ".join(dict.fromkeys(names))
        raise IncompleteListing(f"{listed} could not be read in full, so {consequence}")
