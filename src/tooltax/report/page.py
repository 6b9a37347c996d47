"""Renders a document as one HTML page. Every value is escaped, and the page can load nothing."""

import jinja2

from tooltax._util.text import printable
from tooltax.report.document import Document


def to_html(document: Document) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tooltax.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("document.html")
    return printable(template.render(document=document, kind=lambda part: type(part).__name__))
