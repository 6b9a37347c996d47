"""The state of the installed gateways."""

import time
from collections.abc import Sequence
from dataclasses import asdict

from tooltax._util.text import one_line
from tooltax.catalog import Json
from tooltax.install import ClientStatus, ServerStatus
from tooltax.report.document import Cell, Style, Styled
from tooltax.report.install import saving, short
from tooltax.report.terminal import Screen

_STYLES: dict[str, Style] = {"ok": "green", "failing": "red", "skipped": "dim"}


def status_text(clients: Sequence[ClientStatus], asked: str | None) -> Screen:
    screen = Screen()
    for client in clients:
        _add_client(screen, client)
        screen.line()
    if not clients:
        screen.line(
            f"The gateway is installed in {f'no scope of {asked}' if asked else 'no client'} here."
        )
        screen.line(f"Next: tooltax install {asked}" if asked else "Next: tooltax audit")
    elif any(server.state == "failing" for client in clients for server in client.servers):
        screen.line("Next: tooltax status --check")
    else:
        screen.line(f"Next: tooltax install {clients[0].setup.profile.id}, once you add a server")
    return screen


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
                "faults": list(client.faults),
            }
            for client in clients
        ]
    }


def _add_client(screen: Screen, client: ClientStatus) -> None:
    screen.line(client.setup.profile.title, "bold")
    for gateway in client.setup.gateways:
        screen.line(f"{gateway.entry.name} in {short(gateway.entry.file)}", indent=2, wrap=False)
        screen.line(short(gateway.record), "dim", indent=4, wrap=False)
    screen.line()
    rows = [_row(server) for server in client.servers]
    rows += [(name, "", Styled("off", "dim"), "") for name in client.setup.disabled]
    screen.table(("Server", "Through", "State", "Tools"), rows, "lllr", indent=2)
    screen.line()
    for server in client.servers:
        if server.error and server.error not in client.faults:
            moment = time.localtime(server.error_at) if server.error_at else None
            when = time.strftime(", last error %Y-%m-%d %H:%M", moment) if moment else ""
            screen.line(one_line(f"{server.name}{when}: {server.error}", 600), indent=2, hanging=2)
    for fault in client.faults:
        screen.line(fault, "red", indent=2, hanging=2)
    if client.now:
        now, without = client.now.up_front_tokens, client.without.up_front_tokens
        figures = f"Up front: {now:,} tokens, and {without:,} without the gateway."
        screen.line(f"{figures} {saving(client.without, client.now)}", indent=2)


def _row(server: ServerStatus) -> tuple[Cell, ...]:
    tools = "" if server.tools is None else f"{server.tools:,}"
    state = Styled(server.state, _STYLES[server.state])
    return server.name, server.gateway or "direct", state, tools
