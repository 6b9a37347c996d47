from tests.support import definition
from tooltax.schema import ArgumentCheck


def test_arguments_are_checked_unless_the_schema_will_not_compile():
    check = ArgumentCheck(definition("t", required=["b"], a="string")["inputSchema"])
    assert sorted(check.errors({"a": 1})) == [
        '"b" is a required property',
        'a: 1 is not of type "string"',
    ]
    assert ArgumentCheck({"$ref": "other.json"}).errors({"a": 1}) == []
