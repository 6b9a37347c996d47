"""Everything that a review depends on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tooltax.catalog import Catalog
from tooltax.cost import Meter, Prices, TokenCounter

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup
    from tooltax.policy import AuditSettings


@dataclass(frozen=True)
class Context:
    catalog: Catalog
    counter: TokenCounter = field(default_factory=TokenCounter)
    prices: Prices | None = None
    """Also gives the context window. Without it, overflow is not checked."""
    live_tokens: tuple[int, ...] | None = None
    """Each tool's tokens by the provider's count, in the catalog's order."""
    setups: "tuple[ClientSetup, ...]" = ()
    """The clients among the sources. Each one's limits apply to its own servers."""
    meter: Meter | None = None
    """Gives each client's own model. Without it, all are judged by `counter` and `prices`."""
    targets: tuple[str, ...] = ()
    """From `parse_targets`: whose refusals count as errors."""
    settings: "AuditSettings | None" = None
    """The policy's `audit` table."""
    second_listing: Catalog | None = None
    """The live servers after another start, for `--check-stability`."""
    semantic: bool = True
    """False compares tools by keywords, and neither loads nor downloads the encoder."""
    sources: str = "SOURCE"
    """The user's source arguments, quoted for a shell, for the recommended commands."""
    flags: tuple[str, ...] = ()
    """The user's flags that decide what is found, which a suggested audit must repeat."""
