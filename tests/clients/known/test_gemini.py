"""Gemini CLI's extensions."""

import os

import pytest

from tests.clients.support import members, named, offered, servers, write
from tooltax.clients import CLIENTS, find_setup

MANIFEST = "gemini-extension.json"


def test_an_extensions_variables_are_filled_in(machine, tmp_path):
    args = ["${extensionPath}${/}a.js", "${workspacePath}"]
    entry = {"command": "node", "args": args, "env": {"A": "$TOKEN", "B": "${STORED}"}}
    write(tmp_path / "house/.env", "STORED=kept")
    setup = named(tmp_path / "house" / MANIFEST, machine, servers(db=entry))
    spec = setup.servers["db"].member
    assert spec.launch.args == (f"{tmp_path / 'house'}{os.sep}a.js", str(machine.project))
    assert spec.launch.env == {"A": "s3cr3t-value", "B": "kept", "STORED": "kept"}
    assert set(spec.substituted) == {"TOKEN", "STORED"}


def test_the_users_entry_adjusts_an_extensions_server(machine):
    manifest = servers(db={"command": "run", "excludeTools": ["a"]}) | {
        "excludeTools": ["mcp_db_b"]
    }
    write(machine.home / ".gemini/extensions/house" / MANIFEST, manifest)
    write(machine.home / ".gemini/settings.json", servers(db={"excludeTools": ["c"]}))
    server = find_setup(CLIENTS["gemini"], machine).servers["db"]
    assert (server.member.launch.program, offered(server, *"abcd")) == ("run", "d")


@pytest.mark.parametrize(
    ("overrides", "listed"),
    [([], True), (["!{parent}/*"], False), (["!{parent}/"], True), (["!/*", "{here}/"], True)],
)
def test_an_extension_is_switched_by_folder(machine, tmp_path, overrides, listed):
    write(tmp_path / "work" / MANIFEST, {"name": "house", **servers(db="run")})
    extensions = machine.home / ".gemini/extensions"
    link = {"type": "link", "source": str(tmp_path / "work")}
    write(extensions / "house/.gemini-extension-install.json", link)
    folders = {"here": machine.project.as_posix(), "parent": machine.project.parent.as_posix()}
    rules = [rule.format(**folders) for rule in overrides]
    write(extensions / "extension-enablement.json", {"house": {"overrides": rules}})
    assert ("db" in members("gemini", machine)) == listed
