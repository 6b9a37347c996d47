"""Telling whether a remote server that answers without a login also offers one."""

from contextlib import suppress
from urllib.parse import urljoin

import httpx2
from mcp.client.auth.utils import build_protected_resource_metadata_discovery_urls

from tooltax.catalog import Remote
from tooltax.connect.oauth import has_own_credentials, stored_auth

_SECONDS = 5


async def lacks_login(remote: Remote) -> bool:
    """Tell whether the server offers OAuth, while tooltax has no credentials for it.

    Such a server may list its tools to anyone, and want the login only for calls.
    """
    if has_own_credentials(remote) or await stored_auth(remote.url):
        return False
    addresses = build_protected_resource_metadata_discovery_urls(None, remote.url)
    addresses.append(urljoin(remote.url, "/.well-known/oauth-authorization-server"))
    async with httpx2.AsyncClient(timeout=_SECONDS) as client:
        for address in addresses:
            with suppress(httpx2.HTTPError):
                # Only the headers are read, since a server may answer any path with a stream.
                async with client.stream("GET", address) as reply:
                    if reply.is_success and "json" in reply.headers.get("content-type", ""):
                        return True
    return False
