// The arithmetic of cost/task.py, which a test holds this to.
const form = byId("calculator");
const RATES = ["input", "output", "cache_read", "cache_write"];
const field = (name) => form.elements[name];
const tierAt = (tokens) => data.tiers.findLast((tier, index) => !index || tokens > tier.above);
let listPrices = data.tiers.length > 0;

function price(tokens, rate, prompt = tokens) {
  return (tokens * (listPrices ? tierAt(prompt)[rate] : field(rate).valueAsNumber)) / 1e6;
}

function calculate() {
  const calls = field("calls").valueAsNumber;
  const writes = Math.min(field("cold_starts").valueAsNumber, calls);
  const { tokens, cache_minimum } = data;
  const { upfront, found, searches, search_turn } = data.deferral;
  const uncached = calls * price(tokens, "input");
  const cached = writes * price(tokens, "cache_write") + (calls - writes) * price(tokens, "cache_read");
  const searching = searches * (price(upfront, "input") + price(search_turn, "output", upfront));
  const deferred = searching + calls * price(upfront + found + searches * search_turn, "input");
  const amounts = { uncached, cached: tokens < cache_minimum ? uncached : cached, deferred };
  for (const [name, amount] of Object.entries(amounts)) {
    const places = amount >= 0.1 ? 2 : amount >= 0.01 ? 3 : 4;
    field(name).value = form.checkValidity() ? `$${amount.toFixed(places)}` : "–";
  }
}

field("calls").value = data.calls;
field("cold_starts").value = data.cold_starts;
for (const rate of RATES) field(rate).value = tierAt(data.tokens)?.[rate] ?? "";
form.oninput = (event) => {
  listPrices &&= !RATES.includes(event.target.name);
  calculate();
};
form.onsubmit = (event) => event.preventDefault();
calculate();
