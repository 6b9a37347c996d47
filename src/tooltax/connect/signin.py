"""Signing in to a remote server with OAuth, and out again."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from mcp.client.oauth import (
    AuthorizationFailedError,
    Challenge,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    authorize_in_browser,
)

from tooltax.catalog import Remote, ServerSpec
from tooltax.connect.connection import connect
from tooltax.connect.failures import ConnectError, LoginRequired
from tooltax.connect.limits import DEFAULT_TIMEOUT
from tooltax.connect.registration import Registration, usual_redirect_uri
from tooltax.connect.secrets import redactor_for
from tooltax.connect.tokens import auth_for, has_own_credentials, logins_folder, stored_auth
from tooltax.errors import TooltaxError, did_you_mean

SECRET_VARIABLE = "TOOLTAX_CLIENT_SECRET"

_GIVE_A_CLIENT = f"run this again with --client-id ID, and any secret in {SECRET_VARIABLE}."
_USE_A_KEY = "Give it a key instead, in its config or with --header 'Authorization: Bearer KEY'."


def choose_remote(specs: Iterable[ServerSpec], name: str | None = None) -> ServerSpec:
    """The remote server of that name, or the only one."""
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
    """Whether it lets tooltax in as things stand. A wrong address fails here, in plain words."""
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
            cure = (
                f"Register an app at {quote(issuer)} with the redirect URI "
                f"{usual_redirect_uri(issuer)} and {_GIVE_A_CLIENT} "
                "Or give it a key, with --header or in its config."
            )
        case OAuthError(reason="client_issuer_mismatch"):
            cause = "it now names another authorization server than the one that knows the client"
            cure = "If you trust that change, run `tooltax logout`, and register an app there."
        case OAuthError(reason="client_rejected" | "token_request_refused") if registration:
            cure = f"Check the app's credentials, and {_GIVE_A_CLIENT}"
        case OAuthError(reason="port_unavailable"):
            cure = "Free that port, or register another address and give it as --redirect-uri."
        case OAuthError(reason="store_failed"):
            cure = f"Make {logins_folder()} writable, or delete it if it is damaged."
        case AuthorizationFailedError() | OAuthUnavailableError():
            cure = "Try again."
        case _:
            cure = _USE_A_KEY
    return TooltaxError(f"{spec.name}: the {action} failed: {cause}. {cure}")
