"""Proxies to measure the gateway against, each as its own documentation builds it, and a floor.

python benchmarks/gateway_peers.py fastmcp|sdk|relay CONFIG [PORT]
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import AsyncExitStack
from itertools import takewhile
from pathlib import Path
from subprocess import PIPE


async def fastmcp_with_search(config, port):
    from fastmcp import Client
    from fastmcp.server import create_proxy
    from fastmcp.server.transforms.search import BM25SearchTransform

    # Given a client that is connected, it does not start the servers anew for each request.
    async with Client(config) as client:
        proxy = create_proxy(client, name="fastmcp")
        proxy.add_transform(BM25SearchTransform())
        http = {"transport": "http", "host": "127.0.0.1", "port": port} if port else {}
        await proxy.run_async(show_banner=False, log_level="ERROR", **http)


async def bare_sdk(config, port):
    import uvicorn
    from mcp import Client, StdioServerParameters, types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    routes, tools = {}, []

    async def list_tools(context, params):
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        client, name = routes[params.name]
        return await client.call_tool(name, params.arguments)

    async with AsyncExitStack() as stack:
        for server, entry in config["mcpServers"].items():
            client = await stack.enter_async_context(Client(StdioServerParameters(**entry)))
            for tool in (await client.list_tools()).tools:
                routes[f"{server}__{tool.name}"] = client, tool.name
                tools.append(tool.model_copy(update={"name": f"{server}__{tool.name}"}))
        proxy = Server("sdk", on_list_tools=list_tools, on_call_tool=call_tool)
        if port:
            settings = uvicorn.Config(proxy.streamable_http_app(), port=port, log_level="error")
            await uvicorn.Server(settings).serve()
        else:
            async with stdio_server() as streams:
                await proxy.run(*streams, proxy.create_initialization_options())


def byte_relay(config, port):
    """For one server. It parses no JSON, checks nothing, and takes one HTTP request at a time."""
    entry = config["mcpServers"]["bench"]
    server = subprocess.Popen([entry["command"], *entry["args"]], stdin=PIPE, stdout=PIPE)
    if not port:
        threading.Thread(target=_copy, args=(server.stdout.fileno(), 1), daemon=True).start()
        _copy(0, server.stdin.fileno())
        return
    client, _ = socket.create_server(("127.0.0.1", port)).accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    incoming = client.makefile("rb")
    while head := b"".join(takewhile(bytes.strip, incoming)):
        body = incoming.read(int(re.search(rb"Content-Length: (\d+)", head)[1]))
        os.write(server.stdin.fileno(), body + b"\n")
        reply = server.stdout.readline() if b'"id"' in body else b""
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(reply), reply))


def _copy(source, sink):
    while chunk := os.read(source, 2**20):
        os.write(sink, chunk)


if __name__ == "__main__":
    kind, config = sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes())
    port = int(sys.argv[3]) if sys.argv[3:] else None
    if kind == "relay":
        byte_relay(config, port)
    else:
        asyncio.run({"fastmcp": fastmcp_with_search, "sdk": bare_sdk}[kind](config, port))
