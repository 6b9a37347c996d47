"""A small OAuth authorization server for on_sdk.py: PKCE, rotating refresh tokens, revocation.

Its user agrees at once. `POST /control` changes its attributes, and returns its record.
"""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode

from starlette.responses import JSONResponse, RedirectResponse


class Authority:
    def __init__(self):
        self.agrees = True
        self.registers = True
        self.apps = {}  # Registered beforehand: each id's `secret` and `redirect_uri`.
        self.issuer = "auth"
        self.needed_scope = "read"
        self.codes, self.access, self.refresh = {}, {}, {}
        self.events = []

    async def answer(self, request):
        """None if the request is not its own to answer."""
        base, path = str(request.base_url).rstrip("/"), request.url.path
        if path.startswith("/private"):
            return self.guard(request, base)
        if path.startswith("/metadata/private"):
            resource = base + path.removeprefix("/metadata")
            issuers = [f"{base}/{self.issuer}"]
            return JSONResponse({"resource": resource, "authorization_servers": issuers})
        if path == f"/.well-known/oauth-authorization-server/{self.issuer}":
            return JSONResponse(self.metadata(base))
        if path in ("/control", "/auth/register", "/auth/authorize", "/auth/token", "/auth/revoke"):
            return await getattr(self, path.rpartition("/")[2])(request)
        return None

    def guard(self, request, base):
        scopes = self.access.get(request.headers.get("authorization", "").removeprefix("Bearer "))
        challenge = f'Bearer resource_metadata="{base}/metadata{request.url.path}"'
        if scopes is None:
            return JSONResponse({}, 401, {"www-authenticate": f'{challenge}, scope="read"'})
        if self.needed_scope not in scopes.split():
            challenge += f', error="insufficient_scope", scope="{self.needed_scope}"'
            return JSONResponse({}, 403, {"www-authenticate": challenge})
        return None

    def metadata(self, base):
        return {
            "issuer": f"{base}/{self.issuer}",
            "authorization_endpoint": f"{base}/auth/authorize",
            "token_endpoint": f"{base}/auth/token",
            "revocation_endpoint": f"{base}/auth/revoke",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
        } | ({"registration_endpoint": f"{base}/auth/register"} if self.registers else {})

    async def control(self, request):
        changes = await request.json()
        if changes.pop("reset", False):
            self.__init__()
        vars(self).update(changes)
        return JSONResponse({"events": self.events, "tokens": [*self.access, *self.refresh]})

    async def register(self, request):
        return JSONResponse(await request.json() | {"client_id": secrets.token_hex(4)}, 201)

    async def authorize(self, request):
        query, code = request.query_params, secrets.token_hex(8)
        self.events.append("authorize")
        if not self.registers:
            assert query["redirect_uri"] == self.apps[query["client_id"]]["redirect_uri"]
        self.codes[code] = (query["code_challenge"], query.get("scope", ""))
        outcome = {"code": code} if self.agrees else {"error": "access_denied"}
        reply = urlencode(outcome | {"state": query["state"]})
        return RedirectResponse(f"{query['redirect_uri']}?{reply}", 302)

    async def token(self, request):
        form = dict(parse_qsl((await request.body()).decode()))
        if refusal := self.check_secret(form):
            return refusal
        self.events.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":
            scopes = self.refresh.pop(form["refresh_token"], None)
        else:
            challenge, scopes = self.codes.pop(form["code"])
            proof = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(proof).decode().rstrip("=") == challenge
        if scopes is None:
            return JSONResponse({"error": "invalid_grant"}, 400)
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = self.refresh[refresh] = scopes
        tokens = {"access_token": access, "refresh_token": refresh, "scope": scopes}
        return JSONResponse(tokens | {"token_type": "Bearer", "expires_in": 3600})

    async def revoke(self, request):
        form = dict(parse_qsl((await request.body()).decode()))
        if refusal := self.check_secret(form):
            return refusal
        self.events.append("revoke")
        self.refresh.pop(form["token"], None)
        return JSONResponse({})

    def check_secret(self, form):
        """Like a careless server, it repeats a wrong one."""
        app, given = self.apps.get(form.get("client_id")), form.get("client_secret")
        if self.registers or (app and app["secret"] == given):
            return None
        return JSONResponse({"error": "invalid_client", "error_description": f"not {given}"}, 401)
