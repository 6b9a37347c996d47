"""How a gateway is reached over HTTP."""

from dataclasses import dataclass, field

from tooltax.errors import TooltaxError

TOKEN_VARIABLE = "TOOLTAX_HTTP_TOKEN"

_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class HttpSettings:
    host: str
    port: int
    token: str | None = field(repr=False)
    """The bearer token that callers must send; None lets anyone in."""
    hosts: tuple[str, ...] = ()
    """Names in the Host header to accept, beyond loopback and `host`."""
    origins: tuple[str, ...] = ()
    stateless: bool = False
    """Whether legacy clients go without sessions, so that any replica can answer them."""

    def __post_init__(self) -> None:
        if self.token is not None and len(self.token) < _SHORTEST_TOKEN:
            raise TooltaxError(
                f"--http needs a bearer token of at least {_SHORTEST_TOKEN} characters. Put one in "
                f"{TOKEN_VARIABLE} (`openssl rand -hex 32` makes one), or let every caller use "
                "the servers' credentials with --no-auth."
            )
