"""Limits, each far above real use. docs/login.md lists them."""

from tooltax.catalog.registry import MAX_TOOLS
from tooltax.files.reading import MAX_FILE_BYTES

DEFAULT_TIMEOUT = 30.0
MAX_MESSAGE_BYTES = MAX_FILE_BYTES
MAX_OPEN_REQUESTS = 1_000
MAX_PAGES = 2_000
MAX_ITEMS = MAX_TOOLS
