"""Following a list's cursors, within limits."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from tooltax._util.text import compact_json
from tooltax.catalog import Json
from tooltax.connect.errors import BadList, RpcError
from tooltax.connect.limits import MAX_ITEMS, MAX_MESSAGE_BYTES, MAX_PAGES


class Pages:
    """Reads every page of a list. `count` says how far it got, also when it is cancelled."""

    def __init__(self, fetch: Callable[[Json | None], Awaitable[Json]], field: str) -> None:
        self.items: list[Any] = []
        self.count = 0
        self._fetch = fetch
        self._field = field
        self._size = 0

    async def read(self) -> list[Any]:
        seen: set[str] = set()
        page: Json | None = await self._fetch(None)
        while page is not None:
            self._keep(page)
            if (cursor := page.get("nextCursor")) is None:
                break
            if repr(cursor) in seen:
                raise BadList("pages for ever: it repeats a cursor")
            seen.add(repr(cursor))
            self._check_limits(page)
            page = await (self._after_empty_cursor() if cursor == "" else self._page(cursor))
        return self.items

    async def _page(self, cursor: Any) -> Json:
        return await self._fetch({"cursor": cursor})

    async def _after_empty_cursor(self) -> Json | None:
        """Follow an empty cursor, as specified, though some servers mean the end by it."""
        try:
            page = await self._page("")
        except RpcError:
            return None
        items = page.get(self._field)
        starts_again = not items or (isinstance(items, list) and items[0] in self.items)
        return None if starts_again else page

    def _keep(self, page: Json) -> None:
        items = page.get(self._field, "absent")
        # An empty list is null in Go's JSON.
        if not isinstance(items, list | None):
            raise BadList(f"sent a list without an array `{self._field}`")
        self.count += 1
        self.items += items or []
        if len(self.items) > MAX_ITEMS:
            raise BadList(f"lists more than the limit of {MAX_ITEMS:,} {self._field}")

    def _check_limits(self, page: Json) -> None:
        with suppress(RecursionError):  # Such a tool is left out later.
            self._size += len(compact_json(page))
        if self.count >= MAX_PAGES or self._size > MAX_MESSAGE_BYTES:
            limits = f"{MAX_PAGES:,} pages or {MAX_MESSAGE_BYTES >> 20} MiB"
            raise BadList(f"pages for ever: its list passed the limit of {limits}")
