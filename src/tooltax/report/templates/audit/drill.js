// Choosing a server narrows the map, the findings and the table of tools to it.
const serverRows = [...byId("servers").tBodies[0].rows];
const findings = [...byId("findings").children];
let chosen = null;
let findingsShown = 8;

// Hides what does not match, and returns the rest. What is past the limit shows only in print.
function narrow(elements, limit, fits = () => true) {
  const matches = [];
  for (const element of elements) {
    const { dataset } = element;
    element.hidden = (chosen !== null && dataset.server !== chosen) || !fits(dataset);
    if (!element.hidden) element.classList.toggle("later", matches.push(element) > limit);
  }
  return matches;
}

function countOf(matches, all) {
  const part = matches.length < all.length ? `${whole(matches.length)} of ` : "";
  return `${part}${whole(all.length)}`;
}

function drawFindings() {
  const matches = narrow(findings, findingsShown);
  byId("tally").textContent = findings.length ? countOf(matches, findings) : "none";
  byId("more-findings").hidden = matches.length <= findingsShown;
}

function choose(server) {
  chosen = server;
  for (const row of serverRows) row.querySelector("button").ariaPressed = row.dataset.server === server;
  byId("drill").hidden = server === null;
  byId("drill").firstChild.textContent = `The findings and tools below are only those of ${server}.`;
  drawMap();
  drawFindings();
  drawTools();
}

for (const row of serverRows) {
  const { server } = row.dataset;
  row.querySelector("button").onclick = () => choose(chosen === server ? null : server);
}
byId("drill").querySelector("button").onclick = () => choose(null);
byId("more-findings").onclick = () => {
  findingsShown = Infinity;
  drawFindings();
};
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
