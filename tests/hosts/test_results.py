import json

import pytest

from tests.hosts.support import SETUPS
from tests.results.support import id_in, issues
from tests.servers.provider import Call
from tooltax.hosts import Host


def list_issues() -> str:
    """List the issues."""
    return json.dumps(issues(300), indent=2)


@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_a_model_reads_what_was_clipped_and_the_tax_counts_it(setup, provider, clients):
    def model(request):
        if not request.results:
            return Call("list_issues", {})
        if len(request.results) > 1:
            return request.results[-1]
        return Call("read_result", {"id": id_in(request.results[0]), "select": "[150].number"})

    provider.model = model
    with Host(list_issues, eager=["list_issues"], results=500, **setup) as host:
        chat = host.conversation()
        clients.run(host, chat, "Which is in the middle?")
    assert chat.text == "1150"
    assert 400 < chat.tax.result_tokens < 520 < 10_000 < chat.tax.raw_result_tokens
    assert "in place of" in str(chat.tax)
