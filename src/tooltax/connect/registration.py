"""Signing in as a client that the user has registered, where tooltax cannot register itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mcp.client.oauth import (
    Discovery,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    StepContext,
    issuer_hash,
)

from tooltax.errors import TooltaxError

# With a path for each issuer, one cannot have another's code sent to it (RFC 9700, 4.4.2.2).
_REDIRECT_URI = "http://127.0.0.1:8417/{issuer_hash}/callback"
_LOOPBACK = re.compile(r"http://(?:127\.0\.0\.1|localhost|\[::1\]):(\d{1,5})(?:/[\w./~-]*)?")


@dataclass(frozen=True)
class Registration:
    """What the authorization server has on record. The SDK keeps it with the tokens."""

    client_id: str
    secret: str | None = field(default=None, repr=False)
    redirect_uri: str | None = None
    """Unless it is `usual_redirect_uri`."""

    def __post_init__(self) -> None:
        address = _LOOPBACK.fullmatch(self.redirect_uri or "")
        if self.redirect_uri is not None and not (address and int(address[1]) < 2**16):
            raise TooltaxError(
                "--redirect-uri must be on this machine and have a port, as in "
                "http://localhost:3000/callback."
            )

    @classmethod
    def of(cls, client: RegisteredClient | None) -> "Registration | None":
        """That of an earlier login, unless tooltax had registered itself."""
        if client is None or client.kind != "pre_registered":
            return None
        return cls(client.client_id, client.client_secret, client.extra.get("redirect_uri"))

    @property
    def settings(self) -> ServerSettings:
        return ServerSettings(
            redirect_uri=self.redirect_uri or _REDIRECT_URI,
            allow_fixed_redirect_uri=bool(self.redirect_uri),
        )


class StepsAs(OAuthSteps):
    """The SDK would not keep the secret of `ServerSettings.client`, which renewals need."""

    def __init__(self, registration: Registration) -> None:
        self._registration = registration

    async def get_client(
        self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /
    ) -> RegisteredClient:
        own, earlier = self._registration, ctx.tokens.client if ctx.tokens else None
        # A client stays bound to its first issuer, so the SDK refuses it to any other.
        bound = earlier if earlier and earlier.client_id == own.client_id else None
        return RegisteredClient(
            issuer=(bound or discovery.authorization_server).issuer,
            client_id=own.client_id,
            client_secret=own.secret,
            extra={"redirect_uri": own.redirect_uri},
        )


def usual_redirect_uri(issuer: str) -> str:
    return _REDIRECT_URI.format(issuer_hash=issuer_hash(issuer))
