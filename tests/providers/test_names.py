import re

from hypothesis import given, strategies as st

from tooltax.providers import fit_names

names = st.lists(st.text("ab_.-/1é ", max_size=12) | st.text(max_size=90), max_size=12)


@given(names, st.integers(8, 64))
def test_names_fit_stay_distinct_and_ignore_order(given_names, limit):
    fitted = fit_names(given_names, limit)
    assert fitted.keys() == set(given_names)
    assert len(set(fitted.values())) == len(fitted)
    for name in fitted.values():
        assert re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]*", name)
        assert len(name) <= limit
    assert fit_names(reversed(given_names), limit) == fitted
    assert all(old == new for old, new in fit_names(fitted.values(), limit).items())


def test_a_name_that_fits_keeps_its_place():
    fitted = fit_names(["files.read", "files_read", "files.write"])
    assert fitted["files_read"] == "files_read"
    assert fitted["files.write"] == "files_write"
    assert re.fullmatch(r"files_read_[0-9a-f]{6}", fitted["files.read"])


def test_a_long_key_keeps_its_tool_name_whatever_else_is_listed():
    key = "a-very-long-server-name-" * 3 + "__create_pull_request"
    assert "__create_pull_request" in fit_names([key])[key]
    assert fit_names([key, key + "_review"])[key] == fit_names([key])[key]


@given(st.integers(1, 60), st.integers(1, 90), st.integers(32, 64))
def test_a_shortened_name_keeps_a_verb_at_either_end(server, noun, limit):
    first, last = f"{'s' * server}__delete_{'n' * noun}", f"{'s' * server}__{'n' * noun}_delete"
    assert all("delete" in name for name in fit_names([first, last], limit).values())
