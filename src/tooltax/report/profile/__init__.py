"""A profile in each format."""

from tooltax.profile import Profile
from tooltax.report.document import Document
from tooltax.report.formats import to_json
from tooltax.report.profile.data import profile_data
from tooltax.report.profile.sections import profile_parts


def render_profile(profile: Profile, form: str, *, verbose: bool = False) -> str | Document:
    """Render a profile for a `--format`. Text stays a document, to be laid out for its stream."""
    if form == "json":
        return to_json(profile_data(profile))
    parts = list(profile_parts(profile, verbose=verbose, is_page=form == "html"))
    if form == "html":
        from tooltax.report.page import to_html
        from tooltax.report.profile.page import timeline

        return to_html(Document("What the sessions cost", [*parts, *timeline(profile)]))
    return Document("", parts)
