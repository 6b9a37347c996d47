"""Renders a document as one HTML page. Every value is escaped, and the page can load nothing."""

from typing import Any

import jinja2

from tooltax._util.text import printable
from tooltax.report.document import Document
from tooltax.report.formats import dollars, percent


def to_html(document: Document) -> str:
    return render_page("document.html", document=document, kind=lambda part: type(part).__name__)


def render_page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tooltax.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,.0f}".format, "dollars": dollars, "percent": percent}
    return printable(environment.get_template(template).render(values))
