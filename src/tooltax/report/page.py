"""Self-contained HTML pages. Every value is escaped, and a page can load nothing."""

from typing import Any

import jinja2

from tooltax._util.text import printable
from tooltax.report.formats import dollars, percent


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
