"""The prose of a definition, where units and formats are often stated and nowhere else."""

from tooltax._util.text import one_line
from tooltax.schema import Json, walk
from tooltax.surface.slimming import slim


def prose_of(definition: Json) -> list[str]:
    """Return the descriptions, and the titles that are more than a name, each on one line."""
    slimmed = slim({key: value for key, value in definition.items() if key != "outputSchema"})
    texts = [slimmed.get("description")]
    schema = slimmed.get("inputSchema")
    for _, node in walk(schema if isinstance(schema, dict) else {}):
        texts.append(node.get("description"))
        if " " in str(node.get("title", "")):
            texts.append(node["title"])
    lines = (one_line(text).rstrip(".") for text in texts if isinstance(text, str))
    return [line for line in lines if line]


def loses_prose(prose: list[str], shown: str) -> bool:
    """Return whether some of a definition's prose is missing from the text that stands for it."""
    shown = one_line(shown)
    return any(text not in shown for text in prose)
