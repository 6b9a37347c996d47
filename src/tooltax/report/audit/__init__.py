"""An audit in each format."""

from tooltax.audit import Audit
from tooltax.report.audit.badge import badge, readme_line
from tooltax.report.audit.data import audit_csv, audit_data
from tooltax.report.audit.sections import Detail, markdown_document, screen_document
from tooltax.report.document import Document
from tooltax.report.formats import to_json

__all__ = ["Detail", "render_audit"]


def render_audit(audit: Audit, form: str, detail: Detail) -> str | Document:
    """Render an audit for a `--format`. Text stays a document, to be laid out for its stream."""
    match form:
        case "json":
            return to_json(audit_data(audit))
        case "csv":
            return audit_csv(audit)
        case "markdown":
            from tooltax.report.markdown import to_markdown

            return to_markdown(markdown_document(audit, detail))
        case "html":
            from tooltax.report.audit.page import page_document
            from tooltax.report.page import to_html

            return to_html(page_document(audit))
        case "readme":
            return readme_line(audit)
        case "badge":
            return badge(audit)
        case "sarif":
            from tooltax.report.sarif import to_sarif

            configs = {
                name: configured.entry.file
                for setup in audit.reading.setups
                for name, configured in (setup.servers or {}).items()
            }
            return to_sarif(audit.review, audit.reading.catalog, configs)
    return screen_document(audit, detail)
