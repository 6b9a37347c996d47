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
    """Compares what a client puts into each request with and without tooltax."""
    old, new = without.up_front_tokens, installed.up_front_tokens
    if new < old:
        share = (old - new) * 100 // old
        return f"Tools take {new:,} tokens in each request, down from {old:,} ({share}% less)."
    more = f", up from {old:,}" if new > old else ", as they do without tooltax"
    return f"Tools take {new:,} tokens in each request{more}."


def install_preview(installation: Installation) -> Document:
    return _document(_install_parts(installation))


def install_done(installation: Installation) -> Document:
    files = installation.files
    needs_scope = files.scope != "user" or any(file.is_tracked for file in files.changed)
    scope = f" --scope {files.scope}" if needs_scope else ""
    restart = Text(f"Installed. Restart {files.profile.title} to use it.", "green")
    if not _active(installation):
        return _document(iter([Text(f"Done. Restart {files.profile.title}.", "green")]))
    return _document(iter([restart, Text(f"Undo: tooltax uninstall {files.profile.id}{scope}")]))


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
    if installation.old_gateway:
        yield Text(
            "The entries return from behind the gateway, and their tools get their names back. "
            "The figures are against a direct connection: the gateway may have loaded less."
        )
    by_effect: dict[str, list[str]] = {}
    for name, choice in installation.choices.items():
        by_effect.setdefault(_effect(choice), []).append(name)
    for effect, names in by_effect.items():
        yield Text(one_line(f"{', '.join(names)}: {effect}.", 900), indent=2, hanging=2)
    if any(choice.way == "wrap" for choice in active):
        yield Text(up_front_change(installation.direct, installation.installed))
        yield from _money(installation.direct, installation.installed)
    elif installation.direct.exposure.defers:
        yield Text(installation.direct.exposure.reason)
    yield from _explanation(installation)
    if replaced := one_line(", ".join(installation.replaced_guards)):
        yield Text(f"This replaces the guards in the entries of {replaced}.", "yellow")
    if files.changed and active and files.scope == "project":
        yield Text("The change names a path on this machine, so do not commit it.", "yellow")
    yield from _old_gateway_notes(installation)


def _money(direct: ClientLoad, installed: ClientLoad) -> Iterator[Part]:
    meter = direct.meter
    before, after = (meter.cost(load.up_front_tokens) for load in (direct, installed))
    if before and after and after.cached < before.cached:
        yield Text(
            f"On {meter.model.id} that saves about {dollars(before.cached - after.cached)} in a "
            f"session of {meter.task.calls} requests, less if the model needs extra turns."
        )


def _explanation(installation: Installation) -> Iterator[Part]:
    """Says what the settings mean for the model, and how to save more."""
    active = _active(installation)
    clips = any(isinstance(choice.results, int) for choice in active)
    shortened = ["a brief definition"] if any(choice.brief for choice in active) else []
    if clips:
        shortened.append("a clipped result")
    sentences = []
    if any(choice.results == "compact" for choice in active):
        sentences.append("A compact result holds the same data in fewer tokens.")
    if shortened:
        sentences.append(f"The model can ask for the rest of {' or '.join(shortened)}.")
    if any(choice.results != "raw" for choice in active):
        sentences.append("`tooltax status` will count what the results save.")
    if sentences:
        yield Text(" ".join(sentences))
    if any(map(_is_unclipped_for_approval, active)):
        yield Text(
            "Large results are clipped only where the client runs all of a server's tools without "
            "asking. If you approve a server as a whole, install again."
        )


def _is_unclipped_for_approval(choice: Choice) -> bool:
    return choice.way == "wrap" and choice.results == "compact" != choice.policy.results


def _active(installation: Installation) -> list[Choice]:
    return [choice for choice in installation.choices.values() if choice.way in ("wrap", "hook")]


def _effect(choice: Choice) -> str:
    if choice.way in ("direct", "unchanged"):
        outside = ", outside the policy" if choice.policy.needs_wrap else ""
        return f"left alone{outside}, since {choice.reason}"
    effects = ["brief definitions"] if choice.brief else []
    if isinstance(choice.results, int):
        effects.append(f"results clipped to {choice.results:,} tokens")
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
        yield Text(one_line(f"Your policy ends for {', '.join(removal.guarded)}."), "yellow")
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
