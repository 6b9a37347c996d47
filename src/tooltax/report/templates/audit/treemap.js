const HEADER = 22;
const map = byId("map");
const itemOf = (row, name) => ({ row, name, tokens: Number(row.dataset.tokens) });
const toolsByServer = Map.groupBy(toolRows, (row) => row.dataset.server);
const servers = serverRows.map((row) => ({
  ...itemOf(row, row.dataset.server),
  tools: (toolsByServer.get(row.dataset.server) ?? []).map((tool) => itemOf(tool, tool.dataset.name)),
}));

// Squarified layout: a row along the shorter side grows while its tiles get squarer.
function layOut(entries, x, y, width, height) {
  const items = entries.filter((item) => item.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  const scale = (width * height) / items.reduce((sum, item) => sum + item.tokens, 0);
  const tiles = [];
  for (let start = 0, end; start < items.length && width > 0 && height > 0; start = end) {
    const side = Math.min(width, height);
    let area = 0;
    let worst = Infinity;
    for (end = start; end < items.length; end++) {
      const last = items[end].tokens * scale;
      const square = ((area + last) / side) ** 2;
      const ratio = Math.max((items[start].tokens * scale) / square, square / last);
      if (ratio > worst) break;
      [area, worst] = [area + last, ratio];
    }
    const depth = area / side;
    const upright = width >= height;
    let along = 0;
    for (const item of items.slice(start, end)) {
      const length = (item.tokens * scale) / depth;
      tiles.push([item, upright ? [x, y + along, depth, length] : [x + along, y, length, depth]]);
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return tiles;
}

// Sizes are shares of the parent, so that the map also fits a printed page.
function tile(item, box, [width, height]) {
  const element = document.createElement("div");
  ["left", "top", "width", "height"].forEach((side, index) => {
    element.style[side] = `${(100 * box[index]) / (index % 2 ? height : width)}%`;
  });
  element.title = `${item.name}: ${whole(item.tokens)} tokens`;
  return element;
}

function serverTile(server, box, size) {
  const [, , width, height] = box;
  const element = tile(server, box, size);
  const header = height > 2 * HEADER ? HEADER : height;
  element.className = "server";
  element.style.setProperty("--hue", 210 + servers.indexOf(server) * 137.5);
  element.appendChild(document.createElement("b")).textContent = server.name;
  element.onclick = () => chosen === null && choose(server.name);
  for (const [tool, inner] of layOut(server.tools, 0, header, width, height - header)) {
    const leaf = element.appendChild(tile(tool, inner, [width, height]));
    leaf.className = "leaf";
    leaf.onclick = () => chosen !== null && showParts(tool.row);
    if (inner[2] > 64 && inner[3] > 30) leaf.textContent = tool.name.replaceAll("_", "_\u200b");
  }
  return element;
}

function drawMap() {
  const size = [map.clientWidth, map.clientHeight];
  const shown = servers.filter((server) => chosen === null || server.name === chosen);
  map.replaceChildren(...layOut(shown, 0, 0, ...size).map(([server, box]) => serverTile(server, box, size)));
  byId("caption").textContent =
    chosen === null
      ? "Area is tokens. Choose a server to see only its findings and tools."
      : "Choose a tool to see where its tokens go.";
}

new ResizeObserver(drawMap).observe(map);
