from itertools import pairwise

from hypothesis import given, strategies as st

from tooltax.connect import LineFramer, limits, message_id


@given(st.lists(st.sampled_from([b"a", b"{", b"\r", b"\n", b"\xff"])), st.sets(st.integers(0, 30)))
def test_lines_do_not_depend_on_where_the_chunks_end(pieces, cuts):
    data, framer = b"".join(pieces), LineFramer()
    chunks = (data[start:end] for start, end in pairwise([0, *sorted(cuts), None]))
    lines = [line for chunk in chunks for line in framer.feed(chunk)] + [framer.flush()]
    assert [line.data.removesuffix(b"\n") for line in lines] == data.split(b"\n")
    assert not any(line.too_large for line in lines)


def test_a_line_past_the_limit_keeps_its_id_and_spoils_no_other(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", 1_000)
    framer = LineFramer()
    assert not list(framer.feed(b'{"params":{"text":"' + b"x" * 5_000)) and framer.overflowing
    large, small = framer.feed(b'"},"id":7}\n{}\n')
    assert large.too_large and len(large.data) < 1_000 and message_id(large.data) == 7
    assert small == (b"{}\n", False)
