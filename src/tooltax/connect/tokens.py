"""The OAuth tokens that `tooltax login` keeps."""

from pathlib import Path

from mcp.client.oauth import FileOAuthStore, OAuthApp, OAuthUnavailableError, UserAuth

from tooltax._util.folders import data_folder
from tooltax.catalog import Remote
from tooltax.connect.registration import Registration, StepsAs


def logins_folder() -> Path:
    return data_folder() / "logins"


def has_own_credentials(remote: Remote) -> bool:
    """A configured Authorization header wins over a login."""
    return any(name.lower() == "authorization" for name in remote.headers)


def auth_for(url: str, registration: Registration | None = None) -> UserAuth:
    """Sends and refreshes the stored tokens. It has no handler, so it never opens a browser."""
    store = FileOAuthStore(logins_folder(), encryption_key=None)
    app = OAuthApp(
        "tooltax",
        store=store,
        server_settings={url: registration.settings} if registration else None,
        steps=StepsAs(registration) if registration else None,
    )
    return app.auth(url, user_id="local")


async def stored_auth(url: str) -> UserAuth | None:
    """None unless the user has signed in to this address."""
    if not logins_folder().is_dir():
        return None
    auth = auth_for(url)
    try:
        return auth if await auth.get_tokens() else None
    except OAuthUnavailableError:
        return None  # A damaged store must not fail the servers that need no login.
