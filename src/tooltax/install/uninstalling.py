"""Works out an uninstall from the configs alone. Nothing is written until it is committed."""

from contextlib import suppress
from dataclasses import dataclass

from tooltax.clients import ClientProfile, Scope, Wrapper, client_profile
from tooltax.errors import TooltaxError
from tooltax.install.entry_edits import unwrap_entry
from tooltax.install.entry_policy import EntryPolicy
from tooltax.install.hook_entry import hook_settings, without_hook
from tooltax.install.old_gateway import OldGateway
from tooltax.install.scope_files import SCOPES, ScopeFiles
from tooltax.search import forget_queries


@dataclass(frozen=True, repr=False)
class Removal:
    """An uninstall of one scope that is ready to be written."""

    files: ScopeFiles
    unwrapped: list[str]
    guarded: list[str]
    """Of the unwrapped servers, those whose entries held guards."""
    removes_hook: bool
    old_gateway: OldGateway | None

    @property
    def changes_anything(self) -> bool:
        return bool(self.files.changed or self.old_gateway)

    @property
    def other_scopes(self) -> list[Scope]:
        """Returns the other scopes in which tooltax is installed."""
        others = []
        for scope in SCOPES:
            with suppress(TooltaxError):
                if (
                    scope != self.files.scope
                    and _removal(self.files.profile, scope).changes_anything
                ):
                    others.append(scope)
        return others

    def commit(self) -> None:
        self.files.write()
        if self.old_gateway:
            self.old_gateway.delete()
        forget_queries()


def prepare_uninstall(client: str, scope: Scope | None = None) -> Removal | None:
    """Plan it for that scope, or else for the widest that has tooltax. None if none has."""
    profile = client_profile(client)
    for candidate in [scope] if scope else SCOPES:
        removal = _removal(profile, candidate)
        if removal.changes_anything:
            removal.files.require_writable(scope_is_named=scope is not None)
            return removal
    return None


def _removal(profile: ClientProfile, scope: Scope) -> Removal:
    files = ScopeFiles(profile, scope)
    if old := OldGateway.find(files):
        old.restore(files)
    unwrapped, guarded = [], []
    for entry in list(files.entries()):
        wrapper = Wrapper.of(entry.raw, profile.dialect)
        if wrapper and wrapper.option("--client") == profile.id:
            files.edit(unwrap_entry(files.text(entry.file), entry.path, profile.dialect))
            unwrapped.append(entry.name)
            if EntryPolicy.of_wrapper(wrapper).needs_wrap:
                guarded.append(entry.name)
    removes_hook = False
    if settings := hook_settings(files):
        files.edit(without_hook(settings))
        removes_hook = files.text(settings.file) != settings
    return Removal(files, unwrapped, guarded, removes_hook, old)
