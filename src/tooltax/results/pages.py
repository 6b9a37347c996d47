"""Reducing an HTML page to the text that a reader would see."""

import re
from html import unescape

_PAGE = re.compile(r"<!doctype html|<html[\s>]", re.IGNORECASE)
# What is never closed runs to the end, so that no part of the text is searched twice.
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|svg)(?=[\s>]).*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE
)
_TAG = re.compile(r"<[/!]?([A-Za-z][\w-]*+)[^<>]*+>")
_BLOCK = re.compile(r"p|div|br|li|tr|h[1-6]|title|pre|table|section|article|dt|dd")
_SPACED = ("td", "th", "a", "option", "button")
_ADDRESS = re.compile(r"""\shref=["']?([^\s"'#>][^\s"'>]*)""")
_LONG_REFERENCE = re.compile(r"&#\d{10,}")


def is_page(text: str) -> bool:
    """Tell whether the text is an HTML page, perhaps after a few lines about it."""
    return bool(_PAGE.search(text, 0, 500))


def page_text(page: str, *, links: bool) -> str:
    """Drop the page's tags, scripts and styles. With `links`, each link's address stays."""

    def replacement(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        if links and name == "a" and (address := _ADDRESS.search(tag[0])):
            return f" ({address[1]}) "
        return "\n" if _BLOCK.fullmatch(name) else " " if name in _SPACED else ""

    text = _TAG.sub(replacement, _UNSEEN.sub(" ", page))
    # `unescape` raises on a number of thousands of digits.
    text = unescape(_LONG_REFERENCE.sub("\ufffd", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
