"""An audit's size for a README: as one line of Markdown, and as a badge."""

from html import escape

from tooltax._util.text import one_line, plural
from tooltax.audit import Audit
from tooltax.report.formats import markdown_text

_CHARACTER_WIDTH = 6.5
_PADDING = 6


def readme_line(audit: Audit) -> str:
    return (
        markdown_text(
            f"{_tools(audit)}, which add {_tokens(audit)} to a request on {_model(audit)} "
            "(counted by tooltax)."
        )
        + "\n"
    )


def badge(audit: Audit) -> str:
    """Draw an SVG image that loads nothing. `textLength` makes the text fit in any font."""
    label, figure = _tools(audit), f"{_tokens(audit)} on {_model(audit)}"
    shapes, left = [], 0
    for text, colour in ((label, "#555"), (figure, "#1f5fbf")):
        length = round(len(text) * _CHARACTER_WIDTH)
        shapes += [
            f'<rect x="{left}" width="{length + 2 * _PADDING}" height="20" fill="{colour}"/>',
            f'<text x="{left + _PADDING}" y="14" textLength="{length}">{escape(text)}</text>',
        ]
        left += length + 2 * _PADDING
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left}" height="20" role="img" '
        'fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
    )
    return "\n".join(
        [opening, f"<title>{escape(f'{label}: {figure}')}</title>", *shapes, "</svg>\n"]
    )


def _tools(audit: Audit) -> str:
    return plural(len(audit.request), "tool") + (" (partial)" if audit.partial else "")


def _tokens(audit: Audit) -> str:
    return ("about " if audit.meter.is_estimate else "") + plural(audit.tokens, "token")


def _model(audit: Audit) -> str:
    return one_line(audit.meter.model.id, 80)
