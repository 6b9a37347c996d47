// The arithmetic of cost/task.py, which a test holds this to.
const form = byId("calculator");
const field = (name) => form.elements[name];

function dollars(amount) {
  if (amount > 0 && amount < 0.0001) return "<$0.0001";
  const places = amount >= 0.1 || amount === 0 ? 2 : amount >= 0.01 ? 3 : 4;
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
  return `$${amount.toLocaleString("en-US", digits)}`;
}

// A price that is typed in wins. Else the size of the prompt picks a listed tier, and else the
// input price stands in, as it does for --price.
function rate(way, name, prompt) {
  if (field(name).value) return field(name).valueAsNumber;
  const tier = way.tiers.findLast((listed, index) => !index || prompt > listed.above);
  return tier ? tier[name] : field("input").valueAsNumber;
}

function amountsOf(way) {
  const price = (tokens, name, prompt = tokens) => (tokens * rate(way, name, prompt)) / 1e6;
  const [tasks, calls] = [field("tasks").valueAsNumber, field("calls").valueAsNumber];
  const writes = Math.min(field("cold_starts").valueAsNumber, calls);
  const { upfront, found, searches, search_turn } = way;
  const tokens = upfront + found + searches * search_turn;
  const searching = searches * (price(upfront, "input") + price(search_turn, "output", upfront));
  const uncached = calls * price(tokens, "input");
  const cached = writes * price(tokens, "cache_write") + (calls - writes) * price(tokens, "cache_read");
  const task = searching + (tokens < way.cache_minimum ? uncached : cached);
  return { request: task / calls, task, month: task * tasks, uncached: (searching + uncached) * tasks };
}

function problem() {
  const bad = form.querySelector("input:invalid");
  if (!bad) return "";
  const kind = bad.step === "any" ? "a number" : "a whole number";
  return `${bad.labels[0].textContent.trim()} must be ${kind} from ${bad.min} to ${whole(+bad.max)}.`;
}

function calculate() {
  const invalid = problem();
  const unpriced = field("input").value ? null : data.ways.find((way) => !way.tiers.length);
  byId("problem").textContent =
    invalid || (unpriced ? `No price is known for ${unpriced.model}. Give an input price.` : "");
  if (unpriced) form.querySelector("details").open = true;
  form.querySelectorAll(".card").forEach((card, index) => {
    const amounts = amountsOf(data.ways[index]);
    for (const output of card.querySelectorAll("output")) {
      const amount = amounts[output.dataset.amount];
      output.value = invalid || Number.isNaN(amount) ? "–" : dollars(amount);
    }
  });
}

form.oninput = calculate;
form.onsubmit = (event) => event.preventDefault();
// After Back, a browser may put the old inputs back without an input event.
addEventListener("pageshow", () => setTimeout(calculate));
calculate();
