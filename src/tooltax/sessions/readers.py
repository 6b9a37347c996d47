"""The formats that sessions are read from."""

from tooltax.sessions.model import Reader

READERS: tuple[Reader, ...] = ()
"""A file belongs to the first that recognizes it."""
