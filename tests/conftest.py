import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=50,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Read before any test moves the home folder, so that the encoder is downloaded only once.
MODEL_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder: no test sees the user's clients, caches or keys."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(
            ("XDG_", "ANTHROPIC_", "OPENAI_", "GEMINI_", "LLM_", "CLAUDE_", "CODEX_", "TOOLTAX_")
        ) and not name.startswith("TOOLTAX_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData" / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(folder / "AppData" / "Local"))
    monkeypatch.setenv("TOOLTAX_HOME", str(folder / "tooltax"))
    monkeypatch.setenv("HF_HOME", MODEL_HOME)
    monkeypatch.setenv("COLUMNS", "10000")  # Notices and errors stay on one line.
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of real catalogs and labelled sets that docs/benchmarks.md describes."""
    folder = os.environ.get("TOOLTAX_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TOOLTAX_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def node_bin():
    """The programs of tests/package.json, once `npm install --prefix tests` has run."""
    folder = Path(__file__).parent / "node_modules" / ".bin"
    if not folder.is_dir():
        pytest.skip("run `npm install --prefix tests`")
    return folder


@pytest.fixture
def page():
    """A page in headless Chromium. An error in its scripts fails the test."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        tab = browser.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        browser.close()
    assert not errors


@pytest.fixture
def anyio_backend():
    return "asyncio"
