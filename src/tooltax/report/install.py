"""What an install or an uninstall will do, for the user to agree to."""

from pathlib import Path

from tooltax._util.shell import quoted
from tooltax._util.text import one_line, plural
from tooltax.clients import command_words
from tooltax.exposure import ClientLoad
from tooltax.install import Installation, Place, Removal
from tooltax.report.terminal import Screen

_MIXED = (
    "Their call tool also runs others. To keep one approved, add it to the policy's `eager` and "
    "install again."
)
_OWNER_ONLY = "A secret goes into the config, so it becomes readable only by you."


def short(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def saving(before: ClientLoad, after: ClientLoad) -> str:
    old, new = before.up_front_tokens, after.up_front_tokens
    if new >= old:
        return "Nothing is saved" + (f": {new - old:,} tokens more." if new > old else ".")
    return f"{old - new:,} tokens fewer ({(old - new) * 100 // old}%)."


def install_preview(installation: Installation) -> Screen:
    screen = _headed(installation.place)
    name, catalog = installation.gateway.name, installation.before.catalog
    screen.line(f"Moves behind the gateway, {name!r}", "bold")
    rows = [
        (each, plural(len(catalog.server(each).tools), "tool")) for each in installation.cut.moved
    ]
    screen.table(None, rows, "lr", indent=2)
    if installation.staying:
        screen.line()
        screen.line("Stays as it is, outside the policy", "bold")
    for server, reason in installation.staying.items():
        screen.line(one_line(f"{server}: {reason}", 600), indent=2, hanging=2)
    _add_figures(screen, installation)
    _add_policy(screen, installation)
    _add_renewal(screen, installation)
    _add_mentions(screen, installation)
    screen.line()
    screen.line("The gateway has been started and checked. The client will run", "bold")

    screen.command(quoted(*command_words(installation.gateway.raw)))
    for note in (*installation.notes, *[_OWNER_ONLY] * installation.private):
        screen.line()
        screen.line(note, "yellow")
    return screen


def install_done(installation: Installation) -> Screen:
    place, screen = installation.place, Screen()
    screen.line()
    screen.line(f"Installed. Restart {place.profile.title} to use it.", "green")
    screen.line("The entries, the policy and the backup:")
    for path in (place.store.record, installation.policy_path, place.store.backup):
        screen.line(short(path), indent=2, wrap=False)
    if installation.renewal.settings:
        # Another project's gateway has the same name, so a wider rule would approve its tools too.
        whose = f"{place.profile.title}'s user" if place.scope == "user" else "this project's"
        screen.line(f"To keep your approvals, add to {whose} settings", "yellow")
        screen.line(short(place.store.approvals), indent=2, wrap=False)
    named = place.scope != "user" or "git" in place.config.seen_by
    screen.line(f"Undo: tooltax uninstall {place.profile.id}" + f" --scope {place.scope}" * named)
    screen.line("Next: tooltax status")
    return screen


def uninstall_preview(removal: Removal) -> Screen:
    place = removal.place
    screen = _headed(place)
    if place.gateway:
        screen.line(f"The gateway, {place.gateway.entry.name!r}, is removed, and its record.")
    else:
        screen.line("The config has no gateway, but its record is left. That is removed.")
    if place.returning:
        screen.line(one_line(f"Back in the config: {', '.join(place.returning)}."), hanging=2)
        screen.line("The policy no longer holds for them; the client's own rules do again.")
    if removal.superseded:
        names, path = ", ".join(removal.superseded), short(removal.superseded_path)
        screen.line(f"The config's own {names} remains. The record's is kept in {path}", "yellow")
    for record, twice in removal.uncovered:
        screen.line(
            f"In {short(record.project or record.file)}, {', '.join(twice)} will load twice: "
            f"the override there is behind a gateway. Run `tooltax uninstall {record.client} "
            f"--scope {record.scope}` there too.",
            "yellow",
        )
    if removal.private:
        screen.line(_OWNER_ONLY, "yellow")
    return screen


def uninstall_done(removal: Removal) -> Screen:
    profile, screen = removal.place.profile, Screen()
    screen.line(f"Uninstalled. Restart {profile.title}.", "green")
    for scope in removal.others:
        screen.line(f"Next: tooltax uninstall {profile.id} --scope {scope}")
    if not removal.others:
        screen.line(f"Next: tooltax audit --client {profile.id}")
    return screen


def _headed(place: Place) -> Screen:
    screen = Screen()
    screen.line(f"{place.profile.title}, {place.scope} scope: {short(place.config.path)}", "bold")
    screen.line()
    return screen


def _add_figures(screen: Screen, installation: Installation) -> None:
    before, after = installation.before, installation.after
    screen.line()
    screen.line("In each request, up front", "bold")
    rows = [
        (title, plural(len(load.catalog), "tool"), plural(load.up_front_tokens, "token"))
        for title, load in (("Without the gateway", before), ("With it", after))
    ]
    screen.table(None, rows, "lrr", indent=2)
    screen.line(saving(before, after), "green" if installation.saves else "yellow", indent=2)
    screen.line(before.exposure.reason, indent=2)
    if installation.surface.policy.mode == "progressive":
        screen.line("A tool that is not shown costs one search before its first call.", indent=2)
    if unread := [each.name for each in before.catalog.servers if each.status != "ok"]:
        screen.line(one_line(f"In neither figure, as unread: {', '.join(unread)}."), indent=2)


def _add_policy(screen: Screen, installation: Installation) -> None:
    surface, policy = installation.surface, installation.surface.policy
    screen.line()
    screen.line(f"Policy: {policy.access}, {policy.mode}", "bold")
    for key in ("deny", "confirm", "by_name"):
        if entries := getattr(policy, key):
            screen.line(one_line(f"{key}: {', '.join(entries)}", 400), indent=2, hanging=2)
    usable = (tool for tool in installation.before.catalog if tool.server in installation.cut.moved)
    if lost := sum(not surface.decide(tool).allowed for tool in usable):
        removed = f"It switches off {plural(lost, 'tool')}: any saving is partly by removal."
        screen.line(removed, "yellow", indent=2)
    if policy.mode == "static":
        screen.line("The client goes on approving each tool, under its new name.", indent=2)
    elif policy.by_name:
        screen.line(
            f"{installation.place.profile.title} cannot put the gateway's question to you, so "
            "these tools stay listed, and it goes on approving each.",
            indent=2,
        )
    for notice in surface.notices:
        screen.line(notice, indent=2, hanging=2)


def _add_renewal(screen: Screen, installation: Installation) -> None:
    renewal, title = installation.renewal, installation.place.profile.title
    if not (renewal.written or renewal.advised or renewal.mixed):
        return
    screen.line()
    screen.line("Tools that run unasked now", "bold")
    rules = "Add the rules that the install saves for you" if renewal.settings else "Approve them"
    for names, fate in (
        (renewal.written, "Approved in the gateway's entry."),
        (renewal.advised, f"Not approved under these names. {rules}."),
        (renewal.mixed, _MIXED),
    ):
        if names:
            screen.line(f"{one_line(', '.join(names), 300)}: {fate}", indent=2, hanging=2)
    if renewal.advised or renewal.mixed:
        refusal = f"Until then {title} asks again, and refuses them where nobody can be asked."
        screen.line(refusal, "yellow", indent=2)


def _add_mentions(screen: Screen, installation: Installation) -> None:
    if installation.mentions:
        screen.line()
        screen.line("These name tools whose names change", "bold")
        screen.line(
            "The settings' deny and ask rules go on holding. The rest need the new names.", indent=2
        )
    for file in dict.fromkeys(each.file for each in installation.mentions):
        screen.line(short(file), indent=2, wrap=False)
        places: dict[str, dict[str, None]] = {}
        for mention in installation.mentions:
            if mention.file == file:
                places.setdefault(mention.where, {})[mention.text] = None
        for where, texts in places.items():
            screen.line(one_line(f"{where}: {', '.join(texts)}"), indent=4, hanging=2)
