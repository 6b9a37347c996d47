import subprocess

import pytest

from tests.support import catalog_of
from tooltax.cost import Meter
from tooltax.diff import compare


@pytest.fixture(scope="session")
def meter():
    return Meter()


@pytest.fixture(scope="session")
def diff_of(meter):
    return lambda old, new: compare(catalog_of(shop=old), catalog_of(shop=new), meter)


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Runs git in a new repository, which is also the working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    run("init")
    run("commit", "--allow-empty", "-m", "empty")
    return run
