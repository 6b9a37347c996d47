"""A server that is reached by Streamable HTTP or by legacy SSE."""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    OAuthError,
    OAuthUnavailableError,
)
from mcp.client.sse import sse_client
from mcp.client.streamable_http import LAST_EVENT_ID, streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from tooltax._util.redaction import Redactor
from tooltax._util.shell import quoted
from tooltax.catalog import Remote
from tooltax.connect.errors import (
    SERVER_BUG,
    ConnectError,
    ConnectionLost,
    HttpRefusal,
    LoginRequired,
)
from tooltax.connect.http_client import HttpClient, Refused, TooLarge
from tooltax.connect.limits import MAX_MESSAGE_BYTES, TOO_LARGE
from tooltax.connect.oauth import has_own_credentials, stored_auth
from tooltax.connect.transport import Hooks, Transport

_CHECK_ADDRESS = "Check that the URL is the server's MCP endpoint (often /mcp or /sse)."
_REMEDIES = {
    403: "Check that its credentials grant access, and that no proxy blocks it.",
    407: "Give the proxy's credentials in HTTPS_PROXY.",
    413: "Send less at a time.",
    429: "Try again later.",
}


class HttpTransport(Transport):
    def __init__(self, remote: Remote, redactor: Redactor, hooks: Hooks, *, sse: bool) -> None:
        super().__init__(redactor, hooks)
        self._sse = sse
        self._remote = remote

    @asynccontextmanager
    async def open(self, on_broken: Callable[[Exception], None]) -> AsyncIterator[tuple[Any, Any]]:
        url = self._remote.url
        auth = None if has_own_credentials(self._remote) else await stored_auth(url)
        if auth and (tokens := await auth.get_tokens()):
            self.redactor.add(tokens.access_token)
            self.redactor.add(tokens.refresh_token or "")
            self.redactor.add((tokens.client and tokens.client.client_secret) or "")

        client = HttpClient(self._remote.headers, auth, self.redactor, self.hooks.may_read)
        if self._sse:
            # This transport would only log a failed POST, and leave its requests waiting.
            client.on_failed_post = on_broken
            async with sse_client(
                url,
                httpx_client_factory=lambda headers=None, timeout=None, auth=None: client,
                max_sse_event_size=MAX_MESSAGE_BYTES,
            ) as streams:
                yield streams
        else:
            async with (
                client,
                streamable_http_client(
                    url,
                    http_client=client,
                    max_sse_event_size=MAX_MESSAGE_BYTES,
                    keep_open_on_network_error=True,
                ) as streams,
            ):
                yield streams

    def explain(self, error: Exception | None) -> ConnectError:
        if isinstance(error, ConnectionClosedError) and isinstance(error.__cause__, Exception):
            error = error.__cause__
        match error:
            case ConnectError():
                return error
            case Refused():
                return self._refusal(error)
            case TooLarge():
                return ConnectionLost(f"sent a reply {TOO_LARGE}. {SERVER_BUG}")
            case httpx2.SSEError():
                cause = self.redactor.quote(error).rstrip(".")
                return ConnectionLost(f"its event stream failed: {cause}. {_CHECK_ADDRESS}")
            case OAuthError():
                return self._login_failure(error)
            case SessionNotFoundError():
                return ConnectionLost("ended the session. Connect again.", sent=False)
            case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError():
                # An attempt to resume a broken response follows a request that did arrive.
                sent = LAST_EVENT_ID in error.request.headers
                return ConnectionLost(self._unreachable(error), sent=sent)
            case httpx2.InvalidURL() | httpx2.UnsupportedProtocol():
                return ConnectError("its URL is not valid. It must look like https://host/path.")
            case httpx2.LocalProtocolError() | UnicodeError():
                return ConnectError(
                    "its URL or a header has a character that HTTP forbids. Fix it."
                )
        detail = f" ({self.redactor.quote(error) or type(error).__name__})" if error else ""
        return ConnectionLost(f"dropped the connection{detail}. Check that it is running.")

    def is_final(self, failure: ConnectError) -> bool:
        # Where each response has its own stream, a dropped one says nothing about the others.
        gone = isinstance(failure, ConnectionLost) and (self._sse or not failure.sent)
        return gone or isinstance(failure, LoginRequired)

    def _refusal(self, refused: Refused) -> ConnectError:
        status = refused.response.status_code
        cause = f"answered {self.redactor.quote(refused)}"
        if status == 401 and has_own_credentials(self._remote):
            return LoginRequired(
                f"{cause}. Renew the key in its Authorization header, or remove the header and "
                f"run `{self._login_command}`."
            )
        if status == 401:
            return self._login_required("wants a login")
        if refused.response.is_redirect:
            remedy = "Use that address, if you trust it."
        elif status >= 500:
            remedy = "Try again later, or see the server's log."
        else:
            remedy = _REMEDIES.get(status, _CHECK_ADDRESS)
        return HttpRefusal(f"{cause}. {remedy}", status)

    def _login_failure(self, error: OAuthError) -> ConnectError:
        match error:
            case OAuthUnavailableError():
                cause = self.redactor.quote(error)
                return ConnectError(f"its login could not be renewed: {cause}. Try again later.")
            case AuthorizationRequiredError(challenge=Challenge(insufficient_scope=True) as asked):
                scopes = quoted(self.redactor.quote(" ".join(asked.scopes), 500))
                command = f"{self._login_command} --scope {scopes}"
                return LoginRequired(f"its login lacks a permission. Run `{command}`.")
            case AuthorizationRequiredError():
                return self._login_required("its login has expired")
        return self._login_required(f"its login failed: {self.redactor.quote(error)}")

    def _login_required(self, cause: str) -> LoginRequired:
        return LoginRequired(f"{cause}. Run `{self._login_command}`.")

    @property
    def _login_command(self) -> str:
        return f"tooltax login {quoted(self.redactor.quote(self._remote.url, 2_000))}"

    def _unreachable(self, error: BaseException) -> str:
        cause = error
        while deeper := cause.__cause__ or cause.__context__:
            if isinstance(cause, ssl.SSLError):
                break
            cause = deeper
        remedy = "Check the URL, the network, and that it is running."
        if isinstance(cause, ssl.SSLCertVerificationError):
            remedy = "If you trust its authority, name that certificate in SSL_CERT_FILE."
        reason = (
            "timed out" if isinstance(error, httpx2.ConnectTimeout) else self.redactor.quote(cause)
        )
        return f"{self.redactor.quote(self._remote.url)} cannot be reached: {reason}. {remedy}"
