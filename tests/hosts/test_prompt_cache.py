import pytest

from tests.hosts.support import ONE_PER_API, SETUPS, echoes, response
from tooltax.hosts import Host


@pytest.mark.parametrize("setup", ONE_PER_API)
def test_a_drop_in_cache_reads_names_what_changed(provider, clients, caplog, setup):
    options = SETUPS[setup] | ({"model": "claude-opus-5"} if "claude" in setup else {})
    with Host(*echoes(), **options) as host:
        chat = host.conversation()
        caplog.clear()
        for _ in range(3):
            clients.run(host, chat, "Hello " * 500, system="It is Monday.")
        assert not caplog.messages
        for _ in range(2):
            clients.run(host, chat, "Hello", system="It is Tuesday.")
        chat.messages[0]["content"] = "Edited"
        clients.run(host, chat, "Hello", system="It is Tuesday.")

    first, second = (message.rpartition(": ")[2] for message in caplog.messages)
    assert (first, second) == ("`system` changed.", "message 1 changed.")


def test_a_drop_with_no_change_is_put_down_to_the_provider(caplog):
    with Host(*echoes()) as host:
        chat = host.conversation()
        for read in (5000, 0):
            chat.ask("Hello")
            chat.request()
            chat.receive(response(read))

    assert "held 5,000 tokens" in caplog.text and "expired" in caplog.text
