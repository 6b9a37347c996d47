import pytest

from tests.hosts.support import Clients
from tests.servers.provider import Provider, script


@pytest.fixture(autouse=True)
def keywords_only(home, monkeypatch):
    """Wire shapes do not depend on how tools are ranked, and the encoder is slow to load."""
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")


@pytest.fixture(scope="session")
def endpoint():
    # The frameworks never close their HTTP clients, so each reply closes its connection.
    with Provider(keep_alive=False) as provider:
        yield provider, Clients(provider)


@pytest.fixture
def provider(endpoint):
    provider, _ = endpoint
    provider.model, provider.requests, provider.refusals = script(), [], []
    return provider


@pytest.fixture
def clients(endpoint, provider):
    return endpoint[1]
