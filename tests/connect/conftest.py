import httpx2
import pytest

from tests.servers import sdk_server


@pytest.fixture(scope="session")
def site():
    """The address of tests/servers/on_sdk.py."""
    with sdk_server() as (address, _):
        # A server that is still starting would miss the probe, and be taken for a legacy one.
        httpx2.get(f"{address}/page", trust_env=False, timeout=60)
        yield address


@pytest.fixture
def log(tmp_path):
    return tmp_path / "server.log"
