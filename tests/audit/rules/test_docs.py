import re
from pathlib import Path

import pytest

from tests.audit.rules.helpers import as_catalog, found, obj, prices, schema, tool
from tooltax.audit.rules import RULES, summary_of

PAGE = (Path(__file__).parents[3] / "docs" / "rules.md").read_text(encoding="utf-8")
ENTRIES = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##)", PAGE, re.MULTILINE | re.DOTALL))
FIRST_NON_ERROR = PAGE.index("## Waste")


def test_the_page_has_every_rule_and_no_other():
    assert sorted(ENTRIES) == sorted(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_before_fires_and_after_is_silent(rule):
    prose, code = re.match(r"(.*)```python\n(.*)```", ENTRIES[rule], re.DOTALL).groups()
    example = {"tool": tool, "obj": obj, "schema": schema, "target": "", "window": 10**6}
    exec(code, example)
    fields = {"prices": prices(example["window"])}
    if "restarted" in example:
        fields["second_listing"] = as_catalog(example["restarted"])

    (finding, *_) = found(rule, example["before"], example["target"], **fields)

    assert (finding.severity == "error") == (PAGE.index(f"### {rule}\n") < FIRST_NON_ERROR)
    assert found(rule, example["after"], example["target"], **fields) == []
    assert re.search(r"Sources?:", prose)
    assert summary_of(rule).endswith(".")
