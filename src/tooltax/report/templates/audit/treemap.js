const HEADER = 22;
const map = byId("map");
let zoomed = null;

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

function tile(tag, item, [left, top, width, height]) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries({ left, top, width, height })) {
    element.style[name] = `${value}px`;
  }
  element.title = `${item.name}: ${whole(item.tokens)} tokens`;
  return element;
}

function serverTile(server, box) {
  const button = tile("button", server, box);
  const label = button.appendChild(document.createElement("b"));
  const header = box[3] > 2 * HEADER ? HEADER : box[3];
  const withFigure = `${server.name} ${whole(server.tokens)}`;
  // Half a figure would mislead.
  label.textContent = withFigure.length * 8.5 < box[2] ? withFigure : server.name;
  button.ariaLabel = button.title;
  button.style.setProperty("--hue", 210 + data.servers.indexOf(server) * 137.5);
  button.onclick = () => zoom(zoomed ? null : server);
  for (const [tool, inner] of layOut(server.per_tool, 0, header, box[2] - 4, box[3] - 4 - header)) {
    const leaf = button.appendChild(tile("div", tool, inner));
    leaf.className = "leaf";
    if (inner[2] > 64 && inner[3] > 30) leaf.textContent = tool.name.replaceAll("_", "_\u200b");
  }
  return button;
}

function drawMap() {
  const tiles = layOut(zoomed ? [zoomed] : data.servers, 0, 0, map.clientWidth, map.clientHeight);
  map.replaceChildren(...tiles.map(([server, box]) => serverTile(server, box)));
  byId("back").hidden = !zoomed;
  byId("caption").textContent = zoomed
    ? `${zoomed.name}: ${whole(zoomed.tools)} tools, ${whole(zoomed.tokens)} tokens`
    : "Area is tokens. Choose a server to see its tools.";
}

function zoom(server) {
  zoomed = server;
  drawMap();
  drawTable();
  (server ? byId("back") : map.firstChild).focus();
}

byId("back").onclick = () => zoom(null);
addEventListener("keydown", (event) => event.key === "Escape" && zoomed && zoom(null));
new ResizeObserver(drawMap).observe(map);
