"""Logging in to a remote server with OAuth, keeping the tokens, and logging out."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urljoin

import httpx2
from mcp.client.auth.utils import build_protected_resource_metadata_discovery_urls
from mcp.client.oauth import (
    AuthorizationFailedError,
    Challenge,
    Discovery,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    UserAuth,
    authorize_in_browser,
    issuer_hash,
)

from tooltax.catalog import Remote, ServerSpec
from tooltax.connect.client import connect
from tooltax.connect.errors import ConnectError, LoginRequired
from tooltax.connect.limits import DEFAULT_TIMEOUT
from tooltax.connect.secrets import logins_folder, redactor_for
from tooltax.errors import TooltaxError, did_you_mean

SECRET_VARIABLE = "TOOLTAX_CLIENT_SECRET"

_GIVE_A_CLIENT = f"run this again with --client-id ID, and any secret in {SECRET_VARIABLE}."
_USE_A_KEY = "Give it a key instead, in its config or with --header 'Authorization: Bearer KEY'."
# With a path for each issuer, one cannot have another's code sent to it (RFC 9700, 4.4.2.2).
_REDIRECT_URI = "http://127.0.0.1:8417/{issuer_hash}/callback"
_LOOPBACK = re.compile(r"http://(?:127\.0\.0\.1|localhost|\[::1\]):(\d{1,5})(?:/[\w./~-]*)?")
_SECONDS_FOR_METADATA = 5


@dataclass(frozen=True)
class Registration:
    """An OAuth app that the user has registered. The SDK keeps it with the tokens."""

    client_id: str
    secret: str | None = field(default=None, repr=False)
    redirect_uri: str | None = None
    """None stands for `usual_redirect_uri`."""

    def __post_init__(self) -> None:
        address = _LOOPBACK.fullmatch(self.redirect_uri or "")
        if self.redirect_uri is not None and not (address and int(address[1]) < 2**16):
            raise TooltaxError(
                "--redirect-uri must be on this machine and have a port, as in "
                "http://localhost:3000/callback."
            )

    @classmethod
    def of(cls, client: RegisteredClient | None) -> "Registration | None":
        """Return that of an earlier login, unless tooltax had registered itself."""
        if client is None or client.kind != "pre_registered":
            return None
        return cls(client.client_id, client.client_secret, client.extra.get("redirect_uri"))

    @property
    def settings(self) -> ServerSettings:
        return ServerSettings(
            redirect_uri=self.redirect_uri or _REDIRECT_URI,
            allow_fixed_redirect_uri=bool(self.redirect_uri),
        )


class _RegisteredSteps(OAuthSteps):
    """Logs in as a registered app. `ServerSettings.client` would lose its secret for renewals."""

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


def has_own_credentials(remote: Remote) -> bool:
    """Tell whether an Authorization header is configured, which wins over a login."""
    return any(name.lower() == "authorization" for name in remote.headers)


def auth_for(url: str, registration: Registration | None = None) -> UserAuth:
    """Make the auth that sends and renews the stored tokens. It never opens a browser."""
    store = FileOAuthStore(logins_folder(), encryption_key=None)
    app = OAuthApp(
        "tooltax",
        store=store,
        server_settings={url: registration.settings} if registration else None,
        steps=_RegisteredSteps(registration) if registration else None,
    )
    return app.auth(url, user_id="local")


async def stored_auth(url: str) -> UserAuth | None:
    """Return the auth of the user's login to this address, if there is one."""
    if not logins_folder().is_dir():
        return None
    auth = auth_for(url)
    try:
        return auth if await auth.get_tokens() else None
    except OAuthUnavailableError:
        return None  # A damaged store must not fail the servers that need no login.


def choose_remote(specs: Iterable[ServerSpec], name: str | None = None) -> ServerSpec:
    """Return the remote server of that name, or the only one."""
    by_name = {spec.name: spec for spec in specs}
    remote = {key: spec for key, spec in by_name.items() if isinstance(spec.launch, Remote)}
    if name in remote:
        return remote[name]
    if name in by_name:
        raise TooltaxError(f"{name} is a local program. Its credentials go in its `env`.")
    if name is not None:
        raise TooltaxError(f"No remote server is named {name!r}.{did_you_mean(name, remote)}")
    if not remote:
        raise TooltaxError("Found no remote server. Give its URL, or a config that has one.")
    if len(remote) > 1:
        raise TooltaxError(f"Name one of these servers with --server: {', '.join(remote)}.")
    return next(iter(remote.values()))


async def login(
    spec: ServerSpec,
    show: Callable[[str], None],
    *,
    scopes: Sequence[str] = (),
    registration: Registration | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> bool:
    """Run the browser flow and keep the tokens. False if the server offers and needs no login.

    `show` gets the address that the user must open, and must not block. `scopes` are asked for
    in addition to those that the server suggests. Without a `registration`, that of the last
    login is used again, or else tooltax registers itself.
    """
    remote = _remote_of(spec)
    if has_own_credentials(remote):
        raise TooltaxError(
            f"{spec.name} has an Authorization header, which is sent in place of any login. "
            "Remove the header first."
        )
    is_open = await _is_open(spec, timeout)
    shown = False

    async def open_url(address: str) -> None:
        nonlocal shown
        shown = True
        show(address)

    more = {"error": "insufficient_scope", "scope": " ".join(scopes)}
    challenge = Challenge(server_url=remote.url, params=more) if scopes else None
    try:
        if not registration and (earlier := await auth_for(remote.url).get_tokens()):
            registration = Registration.of(earlier.client)
        await authorize_in_browser(auth_for(remote.url, registration), challenge, open_url=open_url)
    except OAuthError as error:
        if is_open and not (shown or registration) and not await stored_auth(remote.url):
            return False
        raise _failure(spec, "login", error, registration) from None
    return True


async def logout(spec: ServerSpec) -> bool:
    """Forget the tokens, and ask their issuer to revoke them. False if there were none."""
    try:
        auth = await stored_auth(_remote_of(spec).url)
        if auth:
            await auth.delete_tokens()
    except OAuthError as error:
        raise _failure(spec, "logout", error) from None
    return auth is not None


def _remote_of(spec: ServerSpec) -> Remote:
    launch = choose_remote([spec], spec.name).launch
    assert isinstance(launch, Remote)
    return launch


async def _is_open(spec: ServerSpec, timeout: float) -> bool:
    """Tell whether the server lets tooltax in already. A wrong address fails here."""
    try:
        with suppress(LoginRequired):
            async with connect(spec, timeout=timeout) as connection:
                await connection.list_tools(timeout)
                return True
    except ConnectError as error:
        raise TooltaxError(f"{spec.name}: {error}") from None
    return False


def _failure(
    spec: ServerSpec, action: str, error: OAuthError, registration: Registration | None = None
) -> TooltaxError:
    redactor = redactor_for(spec)
    redactor.add((registration and registration.secret) or "")
    quote = redactor.quote
    cause = quote(error) + (f" ({quote(error.description)})" if error.description else "")
    match error:
        case PreRegistrationRequiredError(issuer=issuer):
            cause = "it admits only clients that were registered beforehand"
            remedy = (
                f"Register an app at {quote(issuer)} with the redirect URI "
                f"{usual_redirect_uri(issuer)} and {_GIVE_A_CLIENT} "
                "Or give it a key, with --header or in its config."
            )
        case OAuthError(reason="client_issuer_mismatch"):
            cause = "it now names another authorization server than the one that knows the client"
            remedy = "If you trust that change, run `tooltax logout`, and register an app there."
        case OAuthError(reason="client_rejected" | "token_request_refused") if registration:
            remedy = f"Check the app's credentials, and {_GIVE_A_CLIENT}"
        case OAuthError(reason="port_unavailable"):
            remedy = "Free that port, or register another address and give it as --redirect-uri."
        case OAuthError(reason="store_failed"):
            remedy = f"Make {logins_folder()} writable, or delete it if it is damaged."
        case AuthorizationFailedError() | OAuthUnavailableError():
            remedy = "Try again."
        case _:
            remedy = _USE_A_KEY
    return TooltaxError(f"{spec.name}: the {action} failed: {cause}. {remedy}")


async def lacks_login(remote: Remote) -> bool:
    """Tell whether the server offers OAuth, while tooltax has no credentials for it.

    Such a server may list its tools to anyone, and want the login only for calls.
    """
    if has_own_credentials(remote) or await stored_auth(remote.url):
        return False
    addresses = build_protected_resource_metadata_discovery_urls(None, remote.url)
    addresses.append(urljoin(remote.url, "/.well-known/oauth-authorization-server"))
    async with httpx2.AsyncClient(timeout=_SECONDS_FOR_METADATA) as client:
        for address in addresses:
            with suppress(httpx2.HTTPError):
                # Only the headers are read, since a server may answer any path with a stream.
                async with client.stream("GET", address) as reply:
                    if reply.is_success and "json" in reply.headers.get("content-type", ""):
                        return True
    return False
