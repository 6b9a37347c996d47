const PAGE = 40;
const tools = data.servers.flatMap((server) =>
  server.per_tool.map((tool) => ({ ...tool, server: server.name })),
);
const headings = [...byId("tools").tHead.rows[0].cells];
let [sortColumn, descending, shown] = ["tokens", true, PAGE];

function toolRow(tool) {
  const row = document.createElement("tr");
  for (const heading of headings) {
    const cell = row.insertCell();
    const value = tool[heading.dataset.column];
    cell.className = heading.className;
    cell.textContent = typeof value === "number" ? whole(value) : value;
  }
  return row;
}

function drawTable() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const matches = tools.filter((tool) => {
    const key = `${tool.server}__${tool.name}`.toLowerCase();
    return (!zoomed || tool.server === zoomed.name) && words.every((word) => key.includes(word));
  });
  const compare = (a, b) => (typeof a === "number" ? a - b : a.localeCompare(b));
  matches.sort((a, b) => compare(a[sortColumn], b[sortColumn]) * (descending ? -1 : 1));
  byId("tools").tBodies[0].replaceChildren(...matches.slice(0, shown).map(toolRow));
  for (const heading of headings) {
    const order = descending ? "descending" : "ascending";
    heading.ariaSort = heading.dataset.column === sortColumn ? order : null;
  }
  const tokens = matches.reduce((sum, tool) => sum + tool.tokens, 0);
  const count = `${whole(matches.length)} of ${whole(tools.length)} tools`;
  byId("matches").textContent = `${count}, ${whole(tokens)} tokens`;
  byId("more").hidden = matches.length <= shown;
}

for (const heading of headings) {
  heading.firstChild.onclick = () => {
    const column = heading.dataset.column;
    descending = column === sortColumn ? !descending : heading.className === "number";
    sortColumn = column;
    drawTable();
  };
}
byId("filter").oninput = drawTable;
byId("more").onclick = () => {
  shown *= 4;
  drawTable();
};
drawTable();
