"""Each fix that names a library is tried on it: the finding goes, and calls still work."""

import json
import subprocess
from typing import Annotated

import httpx2
import pytest
from fastmcp import Client, FastMCP
from fastmcp.utilities.json_schema import compress_schema
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, Field, WithJsonSchema, create_model
from pydantic.json_schema import GenerateJsonSchema, SkipJsonSchema

from tests.audit.rules.support import audit, schema

pytestmark = pytest.mark.anyio

Query = create_model("Query", **{f"field_{n}": (int, Field(0, le=9)) for n in range(80)})
ZOD_SERVER = """
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { z } from "zod";

const server = new McpServer({ name: "shop", version: "1" });
const add = (name, inputSchema) =>
  server.registerTool(name, { inputSchema }, () => ({ content: [] }));
const fields = Array.from({ length: 120 }, (_, n) => [`field_${n}`, z.string().optional()]);
const address = z.object({ city: z.string() });
add("before", z.object({
  page: z.number().int(),
  labels: z.record(z.string(), z.string()),
  to: address.nullish(),
  note: z.string().nullable().default(null),
  query: z.object(Object.fromEntries(fields)),
}));
add("after", z.object({
  page: z.number().int().meta({ minimum: undefined, maximum: undefined }),
  labels: z.record(z.string(), z.string()).meta({ propertyNames: undefined }),
  to: address.optional(),
  note: z.string().optional(),
  query: z.looseObject({}),
}).meta({ $schema: undefined }));
const client = new Client({ name: "test", version: "1" });
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);
console.log(JSON.stringify((await client.listTools()).tools));
"""


def waste(tools):
    return {finding.rule for finding in audit(tools).findings if finding.tokens_saved}


async def listed(server):
    async with Client(server) as client:
        return [tool.model_dump(by_alias=True) for tool in await client.list_tools()]


@pytest.mark.parametrize("library", [FastMCP, MCPServer])
async def test_python_servers(library):
    def before(query: Query, note: str | None = None): ...

    def after(
        query: Annotated[Query, WithJsonSchema({"type": "object"})],
        note: str | SkipJsonSchema[None] = Field(default_factory=lambda: None),  # noqa: B008
    ) -> str:
        return f"{query.field_1} {note}"

    server = library("shop")
    server.tool()(before)
    server.tool()(after)
    heavy, light = await listed(server)

    assert waste([heavy]) >= {"nullable-optional", "null-default", "huge-parameter"}
    assert waste([light]) == set()
    async with Client(server) as client:
        for note in ({}, {"note": None}):
            result = await client.call_tool("after", {"query": {"field_1": 3}} | note)
            assert result.content[0].text == "3 None"


async def test_titles_from_openapi():
    class OrderBody(BaseModel):
        is_paid: bool

    parameter = {
        "name": "order_id",
        "in": "path",
        "schema": {"type": "string", "title": "Order Id"},
    }
    body = {"content": {"application/json": {"schema": OrderBody.model_json_schema()}}}
    route = {"operationId": "edit", "parameters": [parameter], "requestBody": body, "responses": {}}
    info = {"title": "Shop", "version": "1"}
    spec = {"openapi": "3.1.0", "info": info, "paths": {"/{order_id}": {"put": route}}}

    def prune(route, tool):
        tool.parameters = compress_schema(tool.parameters, prune_titles=True)

    async with httpx2.AsyncClient() as http:
        before = await listed(FastMCP.from_openapi(spec, http))
        after = await listed(FastMCP.from_openapi(spec, http, mcp_component_fn=prune))

    assert (waste(before), waste(after)) == ({"generated-titles"}, set())


def test_titles_from_pydantic():
    class Untitled(GenerateJsonSchema):
        def field_title_should_be_set(self, schema):
            return False

    class EditOrder(BaseModel):
        order_id: str

    after = EditOrder.model_json_schema(schema_generator=Untitled)
    del after["title"]

    assert waste(schema(EditOrder.model_json_schema())) == {"generated-titles"}
    assert waste(schema(after)) == set()


def test_zod(node_bin):
    command = ["node", "--input-type=module", "--eval", ZOD_SERVER]
    before, after = json.loads(subprocess.check_output(command, cwd=node_bin.parent.parent))

    expected = {"type-limits", "nullable-optional", "null-default", "huge-parameter"}
    assert waste([before]) == {*expected, "schema-dialect"}
    assert waste([after]) == set()
