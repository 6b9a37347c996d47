"""Shows the state of the servers that tooltax is installed for, and what it has saved."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from tooltax._util.text import one_line, plural
from tooltax.catalog import Json
from tooltax.install import ClientStatus, ServerStatus
from tooltax.report.document import Cell, Document, Gap, Part, Style, Styled, Table, Text
from tooltax.report.install import short_path, up_front_change

_STYLES: dict[str, Style] = {"ok": "green", "failing": "red", "skipped": "dim"}


def status_document(clients: Sequence[ClientStatus], asked: str | None) -> Document:
    parts = [part for client in clients for part in (*_client_parts(client), Gap())][:-1]
    if not clients:
        where = f"no scope of {asked}" if asked else "no client"
        parts.append(Text(f"tooltax is installed in {where} here."))
        parts.append(Text(f"Next: tooltax install {asked}" if asked else "Next: tooltax audit"))
    elif any(server.state == "failing" for client in clients for server in client.servers):
        parts.append(Text("Next: tooltax status --check"))
    return Document("", parts, dense=True)


def status_data(clients: Sequence[ClientStatus]) -> Json:
    return {
        "clients": [
            {
                "name": client.setup.profile.id,
                "gateways": [
                    {
                        "name": gateway.entry.name,
                        "scope": gateway.entry.scope,
                        "config": str(gateway.entry.file),
                        "record": str(gateway.record),
                        "policy": gateway.option("--policy"),
                    }
                    for gateway in client.setup.gateways
                ],
                "tokens_without": client.without.up_front_tokens,
                "tokens": client.now.up_front_tokens if client.now else None,
                "servers": [asdict(server) for server in client.servers],
                "faults": list(client.errors),
            }
            for client in clients
        ]
    }


def _client_parts(client: ClientStatus) -> Iterator[Part]:
    setup = client.setup
    yield Text(setup.profile.title, "bold")
    if client.now and any(server.through in ("wrap", "gateway") for server in client.servers):
        yield Text(up_front_change(client.without, client.now))
    if line := _results_line(client):
        yield Text(line)
    rows = [_row(server) for server in client.servers]
    rows += [(name, "", Styled("off", "dim"), "", "", "") for name in setup.disabled]
    heads = ("Server", "Through", "State", "Tools", "Calls", "Result tokens")
    shown = len(heads) if any(server.saved for server in client.servers) else heads.index("Calls")
    yield Table(heads[:shown], [row[:shown] for row in rows], "lllrrr"[:shown])
    for server in client.servers:
        if server.error and server.error not in client.errors and server.through != "hook":
            moment = time.localtime(server.error_at) if server.error_at else None
            when = time.strftime(", last error %Y-%m-%d %H:%M", moment) if moment else ""
            yield Text(one_line(f"{server.name}{when}: {server.error}", 600), indent=2, hanging=2)
    for error in client.errors:
        yield Text(error, "red", indent=2, hanging=2)
    for gateway in setup.gateways:
        scope = "" if gateway.entry.scope == "user" else f" --scope {gateway.entry.scope}"
        yield Text(
            f"{short_path(gateway.entry.file)} has the gateway of version 0.1, which still works. "
            f"`tooltax install {setup.profile.id}{scope} --dry-run` shows what converting it does."
        )


def _results_line(client: ClientStatus) -> str:
    savings = [server.saved for server in client.servers if server.saved]
    before = sum(saving.results_before for saving in savings)
    if not before:
        return "" if client.setup.gateways else "No tool has been called through tooltax yet."
    since = time.strftime("%Y-%m-%d", time.localtime(min(saving.first for saving in savings)))
    after = sum(saving.results_after + saving.overhead_tokens for saving in savings)
    change = f"{abs(before - after) * 100 // before}% {'less' if after <= before else 'more'}"
    line = f"Results took about {after:,} tokens in place of {before:,} ({change}) since {since}."
    if added := sum(saving.overhead_calls for saving in savings):
        line += f" That includes {plural(added, 'call')} that tooltax added."
    return f"{line} Each is sent again with every later request; `tooltax profile` shows the bill."


def _row(server: ServerStatus) -> tuple[Cell, ...]:
    tools = "" if server.tools is None else f"{server.tools:,}"
    is_unseen = server.through == "hook" and server.state == "skipped"
    state = Styled("" if is_unseen else server.state, _STYLES[server.state])
    saved = server.saved
    calls = f"{saved.calls:,}" if saved else ""
    results = f"{saved.results_before:,} → {saved.results_after:,}" if saved and saved.calls else ""
    return server.name, server.through, state, tools, calls, results
