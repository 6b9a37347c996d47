const headings = [...byId("tools").tHead.rows[0].cells];
const toolRows = [...byId("tools").tBodies[0].rows];
let toolsShown = 25;

function drawTools() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const matches = narrow(toolRows, toolsShown, ({ server, name }) =>
    words.every((word) => `${server}__${name}`.toLowerCase().includes(word)),
  );
  const tokens = matches.reduce((sum, row) => sum + Number(row.dataset.tokens), 0);
  byId("matches").textContent = `${countOf(matches, toolRows)}, ${whole(tokens)} tokens`;
  byId("more-tools").hidden = matches.length <= toolsShown;
}

function sortTools(heading) {
  const numeric = heading.classList.contains("r");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  const valueOf = (row) => row.cells[heading.cellIndex].textContent.replaceAll(",", "");
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b));
  toolRows.sort((a, b) => compare(valueOf(a), valueOf(b)) * (descending ? -1 : 1));
  for (const row of toolRows) byId("tools").tBodies[0].append(row);
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  drawTools();
}

function showParts(row) {
  byId("filter").value = "";
  toolsShown = Math.max(toolsShown, narrow(toolRows, toolsShown).indexOf(row) + 1);
  drawTools();
  row.querySelector("details").open = true;
  row.querySelector("summary").focus();
  row.scrollIntoView({ block: "center" });
}

for (const heading of headings) heading.firstChild.onclick = () => sortTools(heading);
byId("filter").oninput = drawTools;
byId("more-tools").onclick = () => {
  toolsShown *= 4;
  drawTools();
};
