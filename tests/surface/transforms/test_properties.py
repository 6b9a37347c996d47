"""Under any transform, every allowed native call arrives whole, and no denied one does."""

import pytest
from hypothesis import given, settings, strategies as st

from tests.support import catalog_of
from tests.surface.support import TRACKER, real_servers
from tooltax.catalog import selectors
from tooltax.policy import Merge, Override, Policy, Split
from tooltax.providers import violations
from tooltax.schema import ArgumentCheck, choices, effective, list_at, properties, required
from tooltax.surface import Refusal, Surface

PLAIN = {"string": "text", "integer": 1, "number": 1, "boolean": True, "null": None}


def sample(schema, root, random, depth=0):
    """A value that mostly fits; the caller checks."""
    node = effective(schema, root)
    if values := choices(node, root):
        return random.choice(values)
    if (union := list_at(node, "anyOf") or list_at(node, "oneOf")) and not properties(node):
        return sample(union[0], root, random, depth)
    kind = (list_at(node, "type") or [node.get("type", "string")])[0]
    if kind == "array":
        return [sample(node.get("items"), root, random, depth + 1)]
    if kind != "object":
        return PLAIN[kind]
    return {
        name: sample(child, root, random, depth + 1)
        for name, child in properties(node).items()
        if name in required(node) or (depth < 2 and random.random() < 0.5)
    }


def random_policy(tools, random):
    """With the denied (tool, operation) pairs; None stands for the whole tool."""
    merges, splits, overrides, denied = {}, {}, {}, set()
    for tool in tools:
        found = selectors(tool.input_schema)
        operations = [str(operation) for operation in found[0].operations] if found else []
        if random.random() < 0.3:
            denied.add((tool.name, random.choice([None, *operations])))
        if random.random() < 0.2:
            overrides[tool.key] = Override(name=f"new_{tool.name}")
        if operations and random.random() < 0.5:
            group = random.sample(operations, random.randint(1, len(operations)))
            splits[tool.key] = Split(groups={f"part_of_{tool.name}": tuple(group)})
        elif group := random.randint(0, 3):
            merges.setdefault(f"s__group{group}", []).append(tool.name)
    policy = Policy(
        access=random.choice(["read-only", "read-write", "read-write"]),
        mode=random.choice(["static", "progressive"]),
        deny=tuple(f"s__{name}:{one}" if one else f"s__{name}" for name, one in denied),
        tools=overrides,
        split=splits,
        merge={
            key: Merge(tuple(own), by=random.choice(["action", "parameters"]))
            for key, own in merges.items()
        },
    )
    return policy, denied


def is_allowed(tool, arguments, policy, denied):
    """Worked out apart from the guard."""
    if (tool.name, None) in denied or not (tool.read_only_hint or policy.access == "read-write"):
        return False
    for name, operations in selectors(tool.input_schema):
        picked = arguments.get(name, properties(tool.input_schema)[name].get("default"))
        possible = operations if picked is None else [picked]
        if any((tool.name, item) in denied for item in possible):
            return False
    return True


def with_defaults(tool, arguments):
    """A part of a split spells out the selector's default."""
    nodes = properties(tool.input_schema)
    defaults = {name: nodes[name].get("default") for name, _ in selectors(tool.input_schema)}
    return {name: value for name, value in defaults.items() if value is not None} | arguments


def check(definitions, random):
    catalog = catalog_of(s=random.sample(definitions, min(len(definitions), 14)))
    policy, denied = random_policy(catalog, random)
    surface = Surface(catalog, policy)
    assert not violations(surface.tools)
    made = 0
    for tool in catalog.tools * 3:
        arguments = with_defaults(tool, sample(tool.input_schema, tool.input_schema, random))
        if ArgumentCheck(tool.input_schema).errors(arguments) or tool.name == "ui_get":
            continue
        name, given_ = surface.call_for(tool.key, arguments)
        if not is_allowed(tool, arguments, policy, denied):
            for attempt in ((name, given_), (tool.key, arguments)):
                with pytest.raises(Refusal):
                    surface.resolve(*attempt)
            continue
        call = surface.resolve(name, given_)
        assert (call.tool, call.arguments) == (tool, arguments)
        # It is made through a tool that the model knows, and fits the schema that it is shown.
        inner = given_ if policy.mode == "static" else given_["arguments"]
        assert not ArgumentCheck(surface.reachable.get(call.offered_as).input_schema).errors(inner)
        made += 1
    for offered in surface.reachable.tools * 3:
        try:
            call = surface.resolve(
                offered.key, sample(offered.input_schema, offered.input_schema, random)
            )
        except Refusal:
            continue
        assert is_allowed(call.tool, call.arguments, policy, denied)
    return made


@given(st.randoms(use_true_random=True))
def test_on_own_tools(random):
    check(TRACKER, random)


@pytest.mark.parametrize("server", ["github", "gitlab", "azure-devops"])
def test_on_real_servers(data, server):
    made = []

    @settings(max_examples=30)
    @given(st.randoms(use_true_random=True))
    def run(random):
        made.append(check(real_servers(data)[server], random))

    run()
    assert sum(made) > 300
