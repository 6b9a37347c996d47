"""What the user asks of an install."""

from dataclasses import dataclass
from pathlib import Path

from tooltax.clients import Scope
from tooltax.policy import Access


@dataclass(frozen=True)
class Order:
    client: str
    scope: Scope | None = None
    """The user's by default. To give it is to name the file, which one that git tracks needs."""
    policy: Path | None = None
    access: Access | None = None
    model: str | None = None
    timeout: float | None = None
    """Seconds for a server to start. By default, the longest that one has now."""
