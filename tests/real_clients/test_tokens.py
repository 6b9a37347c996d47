"""A session's input tokens on real catalogs and results, with every turn that tooltax adds."""

import pytest

from tests.real_clients import workloads


def check(comparison, least_saved):
    assert comparison.installed.calls == comparison.direct.calls
    assert sum(map(len, comparison.direct.calls.values())) == len(comparison.direct.steps)
    assert set(comparison.installed.missing) <= set(comparison.direct.missing)
    assert comparison.saved >= least_saved


@pytest.mark.parametrize(
    ("machine", "least"), [("gemini", 0.1), ("opencode", 0.3)], indirect=["machine"]
)
def test_definitions_shrink_and_audit_says_what_is_sent(machine, least, data):
    comparison = workloads.definitions(data).compare(machine, audit=True)
    check(comparison, least)
    for audited, sent in comparison.audits:
        assert audited == pytest.approx(sent, rel=0.15, abs=150)


@pytest.mark.parametrize(
    ("machine", "remote", "least"),
    [
        ("claude-code", False, 0.2),
        ("claude-code", True, 0.2),
        ("gemini", False, 0.3),
        ("opencode", False, 0.3),
    ],
    indirect=["machine"],
)
def test_large_results_shrink(machine, remote, least, data):
    check(workloads.github_results(data).compare(machine, remote=remote), least)
