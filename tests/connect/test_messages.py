import pytest

from tooltax.connect.messages import read_line


@pytest.mark.parametrize(
    ("line", "kind", "junk"),
    [
        (b'\xef\xbb\xbf{"jsonrpc":"2.0","id":1,"result":{}}\r', "JSONRPCResponse", ""),
        (b'{"jsonrpc":"2.0","id":1,"result":{"a":"\xff"}}', "JSONRPCResponse", ""),
        (b'ok{"result":{},"jsonrpc":"2.0","id":1}', "JSONRPCResponse", "ok"),
        (b'{"jsonrpc":"2.0","id":1,"result":[]}', "JSONRPCError", ""),
        (b'{"result":' + b"[" * 99_999 + b',"jsonrpc":"2.0","id":1}', "JSONRPCError", ""),
        (b'got {"jsonrpc":"2.0","id":1,"method":"ping"}', "NoneType", "got {"),
        (b'{"level":"info","id":1,"result":"fine"}', "NoneType", '{"level"'),
        (b"  \r", "NoneType", ""),
    ],
    ids=range(8),
)
def test_reads_a_line_of_stdout(line, kind, junk):
    message, found = read_line(line)
    assert type(message).__name__ == kind
    assert found.startswith(junk)
    assert bool(found) == bool(junk)
