import os

import pytest

from tests.install.support import TOOLS
from tests.support import save_list


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    """The current folder: an empty repository, beside a saved list for the test servers."""
    folder = tmp_path / "shop"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    for name in list(os.environ):
        if name.startswith(("COPILOT_", "CLINE_", "OPENCODE_", "APPDATA", "LOCALAPPDATA")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    save_list(home / "tools.json", TOOLS)
    return folder
