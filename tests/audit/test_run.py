"""`audit()` as a program calls it."""

import json

import pytest

from tests.support import definition, run_tooltax, save_list
from tooltax import TooltaxError
from tooltax.audit import audit


@pytest.fixture
def lists(tmp_path):
    broken = definition("tag_order", "Tags an order.", tags={"type": "array"})
    return [
        save_list(tmp_path / "shop.json", [broken]),
        save_list(tmp_path / "mail.json", [definition("send_mail")]),
    ]


def test_it_gives_what_the_command_prints(lists):
    result = audit(*lists, model="gpt-4o", targets="openai")
    arguments = ("--model", "gpt-4o", "--for", "openai", "--format", "json")
    printed = json.loads(run_tooltax("audit", *lists, *arguments).stdout)

    assert result.tokens == printed["tokens"] == audit(lists, model="gpt-4o").tokens
    assert [finding.as_json() for finding in result.findings] == printed["findings"]
    assert result.failed_gates("error") == ["1 finding at --fail-on error: array-items"]


def test_it_prints_nothing_and_a_lone_name_is_one_server(lists, capsys):
    result = audit(*map(str, lists), servers="mail")

    assert [measured.server.name for measured in result.servers] == ["mail"]
    assert capsys.readouterr() == ("", "")


def test_bad_input_raises(lists):
    with pytest.raises(TooltaxError, match="Did you mean 'shop'"):
        audit(*lists, servers=["shp"])
    with pytest.raises(TypeError, match="modle"):
        audit(*lists, modle="gpt-4o")
