"""An audit as one page, with a treemap, a table of tools and a cost calculator."""

from dataclasses import asdict

from tooltax.audit import Audit
from tooltax.report.audit import wording
from tooltax.report.audit.data import server_data
from tooltax.report.page import render_page
from tooltax.report.unused import unused_summary


def audit_html(audit: Audit) -> str:
    figures, meter = audit.figures, audit.figures.meter
    data = {
        "tokens": figures.tokens,
        "servers": [server_data(server) for server in figures.servers],
        "tiers": [asdict(tier) for tier in meter.prices.tiers] if meter.prices else [],
        "deferral": asdict(figures.deferral),
        **asdict(meter.task),
    }
    return render_page(
        "audit.html",
        figures=figures,
        review=audit.review,
        wording=wording,
        unused=unused_summary(audit.unused),
        data=data,
    )
