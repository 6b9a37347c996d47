"""Limits, each far above real use. docs/login.md lists them."""

from tooltax._util.reading import MAX_FILE_BYTES

DEFAULT_TIMEOUT = 30.0
MAX_MESSAGE_BYTES = MAX_FILE_BYTES
MAX_OPEN_REQUESTS = 1_000
MAX_PAGES = 2_000
MAX_VALUES = 10_000_000

TOO_LARGE = f"longer than the limit of {MAX_MESSAGE_BYTES >> 20} MiB or {MAX_VALUES:,} values"
