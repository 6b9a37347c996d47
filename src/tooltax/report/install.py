"""Shows what an install or an uninstall will do, for the user to agree to."""

from collections.abc import Iterator
from pathlib import Path

from tooltax._util.text import one_line, plural
from tooltax.exposure import ClientLoad
from tooltax.install import Choice, Installation, Removal, ScopeFiles
from tooltax.report.document import Document, Part, Text
from tooltax.report.formats import dollars

_OWNER_ONLY = "A secret goes back into the config, so it becomes readable only by you."


def short_path(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def up_front_change(without: ClientLoad, installed: ClientLoad) -> str:
    """Compare what a client puts into each request with and without tooltax."""
    old, new = without.up_front_tokens, installed.up_front_tokens
    start = f"Tools take {new:,} tokens in each request"
    if abs(new - old) * 100 <= old:
        return f"{start}, {'as' if new == old else 'about as'} they do without tooltax."
    if new > old:
        return f"{start}, up from {old:,} without tooltax."
    return f"{start}, down from {old:,} ({(old - new) * 100 // old}% less)."


def install_preview(installation: Installation) -> Document:
    return _document(_install_parts(installation))


def install_done(installation: Installation) -> Document:
    files = installation.files
    needs_scope = files.scope != "user" or any(file.is_tracked for file in files.changed)
    scope = f" --scope {files.scope}" if needs_scope else ""
    restart = Text(
        f"Installed. Restart {files.profile.title}. Later, see `tooltax status`.", "green"
    )
    if not _active(installation):
        return _document(iter([Text(f"Done. Restart {files.profile.title}.", "green")]))
    undo = Text(f"Undo: tooltax uninstall {files.profile.id}{scope}")
    return _document(iter([restart, undo]))


def uninstall_preview(removal: Removal) -> Document:
    return _document(_uninstall_parts(removal))


def _install_parts(installation: Installation) -> Iterator[Part]:
    files, active = installation.files, _active(installation)
    if files.changed:
        yield _heading(files)
    elif active:
        yield Text(f"tooltax is installed in {files.profile.title} already.", "bold")
    else:
        yield Text(f"Nothing to gain in {files.profile.title}, so nothing is changed.", "bold")
    yield from _conversion(installation)
    if any(choice.way == "wrap" for choice in active) and not installation.behind_gateway:
        yield from _saving(installation)
    by_effect: dict[str, list[str]] = {}
    for name, choice in installation.choices.items():
        by_effect.setdefault(_effect(choice), []).append(name)
    for effect, names in by_effect.items():
        yield Text(one_line(f"{', '.join(names)}: {effect}.", 900), indent=2, hanging=2)
    if not active and installation.direct.exposure.defers:
        yield Text(installation.direct.exposure.reason)
    yield from _explanation(installation)
    if any(choice.policy.asks_for_search for choice in active) and not installation.old_gateway:
        yield Text("The policy's progressive mode is not applied: it needs `tooltax serve`.")
    if replaced := one_line(", ".join(installation.replaced_guards)):
        yield Text(f"This replaces the guards in the entries of {replaced}.", "yellow")
    if files.changed and active and files.scope == "project":
        yield Text("The change names a path on this machine, so do not commit it.", "yellow")
    yield from _old_gateway_notes(installation)


def _conversion(installation: Installation) -> Iterator[Part]:
    """Say what leaving the old gateway costs. It hid most tools, so that may be a lot."""
    if behind := installation.behind_gateway:
        old, new = behind.up_front_tokens, installation.installed.up_front_tokens
        yield Text(
            f"Without the gateway of version 0.1, tools take {new:,} tokens in each request, "
            f"{'up' if new > old else 'down'} from {old:,}. They get their own names back, so your "
            "approvals and hooks apply again. If you do not install, the gateway keeps working.",
            "yellow" if new > old else "",
        )
    elif installation.old_gateway:
        yield Text("The servers return from behind the gateway of version 0.1.")


def _saving(installation: Installation) -> Iterator[Part]:
    direct, installed = installation.direct, installation.installed
    meter, line = direct.meter, up_front_change(direct, installed)
    before, after = (meter.cost(load.up_front_tokens) for load in (direct, installed))
    if before and after and after.cached < before.cached * 0.99:
        saved = dollars(before.cached - after.cached)
        line += f" That saves about {saved} in {meter.task.calls} requests to {meter.model.id}."
    elif any(choice.results != "raw" for choice in _active(installation)):
        line += " The saving is in their results."
    yield Text(line)


def _explanation(installation: Installation) -> Iterator[Part]:
    """Say what the settings mean for the model, and how to save more."""
    active = _active(installation)
    sentences = []
    if any(choice.results != "raw" for choice in active):
        sentences.append("Compact means the same data in fewer tokens.")
    shortened = ["a brief definition"] if any(choice.brief for choice in active) else []
    if any(isinstance(choice.results, int) for choice in active):
        shortened.append("a clipped result")
    if shortened:
        sentences.append(f"The model can ask for the rest of {' or '.join(shortened)}.")
    if any(choice.lacks_approval for choice in active):
        sentences.append("To clip a server's results, approve all its tools and install again.")
    if sentences:
        yield Text(" ".join(sentences))


def _active(installation: Installation) -> list[Choice]:
    return [choice for choice in installation.choices.values() if choice.way in ("wrap", "hook")]


def _effect(choice: Choice) -> str:
    if choice.way in ("direct", "unchanged"):
        outside = ", outside the policy" if choice.policy.needs_wrap else ""
        return f"left alone{outside}, since {choice.reason}"
    effects = ["brief definitions"] if choice.brief else []
    if isinstance(choice.results, int):
        effects.append(f"compact results, clipped to {choice.results:,} tokens")
    elif choice.results == "compact":
        effects.append("compact results" + (", by a hook" if choice.way == "hook" else ""))
    else:
        effects.append(f"raw results, since {choice.reason}")
    if choice.way == "hook":
        return effects[0] + (
            f", outside the policy, since {choice.reason}" if choice.reason else ""
        )
    if choice.policy.needs_wrap:
        is_read_only = choice.policy.access == "read-only"
        effects.insert(0, "read-only access" if is_read_only else "your policy")
    return ", ".join(effects)


def _uninstall_parts(removal: Removal) -> Iterator[Part]:
    yield _heading(removal.files)
    if removal.unwrapped:
        yield Text(
            one_line(f"Connected directly again: {', '.join(removal.unwrapped)}."), hanging=2
        )
    if removal.guarded:
        names = one_line(", ".join(removal.guarded))
        yield Text(f"Your policy no longer applies to {names}: what it denied can run.", "yellow")
    if removal.removes_hook:
        yield Text("The hook is removed.")
    if old := removal.old_gateway:
        servers = plural(len(old.returning), "server")
        yield Text(f"The gateway and its policy are taken out, and {servers} will be put back.")
    yield from _old_gateway_notes(removal)


def _old_gateway_notes(change: Installation | Removal) -> Iterator[Part]:
    if (old := change.old_gateway) and old.superseded:
        names, path = one_line(", ".join(old.superseded)), short_path(old.superseded_path)
        yield Text(f"The config's own {names} remains. The gateway's is kept in {path}", "yellow")
    if change.files.private:
        yield Text(_OWNER_ONLY, "yellow")


def _heading(files: ScopeFiles) -> Text:
    paths = ", ".join(short_path(file.path) for file in files.changed)
    return Text(f"{files.profile.title}: {paths}" if paths else files.profile.title, "bold")


def _document(parts: Iterator[Part]) -> Document:
    return Document("", list(parts), dense=True)
