// Ratel's gateway over stdio, as its README builds it: node gateway_ratel.mjs FOLDER CONFIG
import { readFileSync } from "node:fs";

const [folder, path] = process.argv.slice(2);
const load = (file) => import(`${folder}/node_modules/${file}`);
const ratel = await load("@ratel-ai/mcp-server/dist/index.js");
const sdk = await load("@modelcontextprotocol/sdk/dist/esm/server/stdio.js");

const config = ratel.parseConfig(JSON.parse(readFileSync(path, "utf8")));
const { catalog, upstreamServers } = await ratel.buildGatewayFromConfig(config);
const transport = new sdk.StdioServerTransport();
await ratel.createMcpServer(catalog, { name: "ratel", version: "0", transport, upstreamServers });
