// The list of cases: filters, rendering a part at a time, links to a case, and the keys.
const CASES_AT_ONCE = 100;
const FILTERS = ["search", "verdict", "type", "cause"];
let matching = [];

function caseElement(entry) {
  if (entry.element) {
    entry.element.querySelectorAll("input[type=checkbox]").forEach(showBox);
    return entry.element;
  }
  const counts = [
    entry.changes.length > 0 && make("b.toned.bad", `${thousands(entry.changes.length)} material`),
    entry.trivial > 0 && make("span", `${thousands(entry.trivial)} trivial`),
    entry.type && make("span.type", entry.type),
    !entry.traits.includes("reused") && make("span.time", `${entry.seconds.toFixed(1)} s`),
  ];
  const summary = make("summary", make("b.id", entry.id), badge(entry.stage ? `error: ${entry.stage}` : entry.label, entry.tone),
    entry.traits.map((trait) => badge(trait, report.traits[trait][0])), make("span.counts.muted", counts));
  const fold = make("details.fold", summary);
  fold.addEventListener("toggle", () => fold.open && fill(entry));
  const purpose = entry.canCreate ? `Create the golden of ${entry.id}` : `Accept every change of ${entry.id}`;
  const box = entry.ticks.length > 0 && Object.assign(tickBox(entry.ticks, purpose), { title: purpose });
  entry.fold = fold;
  entry.element = make("article.case", box, fold);
  return entry.element;
}

function fill(entry) {
  entry.filled ??= caseBody(entry).then((body) => entry.fold.append(body));
  return entry.filled;
}

function applyFilters() {
  const [search, verdict, type, cause] = FILTERS.map((id) => byId(id).value);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (entry) => (entry.text ??= [entry.id, entry.description, entry.words].join("\n").toLowerCase());
  matching = report.cases.filter((entry) =>
    (!verdict || entry.label === verdict || entry.traits.includes(verdict))
    && (!type || entry.type === type)
    && (!cause || entry.changes.some(([number]) => number === Number(cause)))
    && words.every((word) => textOf(entry).includes(word)));
  byId("shown").textContent = `${thousands(matching.length)} of ${thousands(report.cases.length)}`;
  document.querySelectorAll("[data-verdict]").forEach((button) => (button.ariaPressed = button.dataset.verdict === verdict));
  byId("cases").replaceChildren();
  listUpTo(CASES_AT_ONCE);
}

function listUpTo(count) {
  const list = byId("cases");
  for (const entry of matching.slice(list.childElementCount, count)) list.append(caseElement(entry));
  const rest = matching.length - list.childElementCount;
  Object.assign(byId("more-cases"), { hidden: rest === 0, textContent: `Show more (${thousands(rest)} left)` });
}

function filterBy(values) {
  for (const id of FILTERS) byId(id).value = values[id] ?? "";
  applyFilters();
}

async function goTo(entry) {
  listUpTo(matching.indexOf(entry) + 1);
  entry.fold.open = true;
  entry.fold.firstChild.focus({ preventScroll: true });
  history.replaceState(null, "", `#case=${encodeURIComponent(entry.id)}`);
  await fill(entry);
  entry.element.scrollIntoView();
}

const focusedCase = () => matching.find((entry) => entry.element?.contains(document.activeElement));

function step(distance) {
  const current = focusedCase();
  const next = matching[current ? matching.indexOf(current) + distance : 0];
  if (!next) return;
  if (current) current.fold.open = false;
  goTo(next);
}

function followLink() {
  const id = new URLSearchParams(location.hash.slice(1)).get("case");
  const entry = report.cases.find((it) => it.id === id);
  if (!entry) return false;
  filterBy({});
  goTo(entry);
  return true;
}

const KEYS = new Map([
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["x", () => focusedCase()?.element.querySelector(":scope > input")?.click()],
  ["c", () => !byId("accept").hidden && copyCommand()],
]);
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input[type=search], select");
  if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey) KEYS.get(event.key)?.();
  if (event.key === "Enter" && event.target.id === "search") {
    event.preventDefault();
    step(1);
  }
});

byId("filters").addEventListener("input", applyFilters);
byId("reset").addEventListener("click", () => filterBy({}));
byId("more-cases").addEventListener("click", () => {
  const listed = byId("cases").childElementCount;
  listUpTo(listed + CASES_AT_ONCE * 5);
  matching[listed].fold.firstChild.focus();
});
byId("summary").addEventListener("click", (event) => {
  const button = event.target.closest("[data-verdict], [data-show-cause]");
  if (!button) return;
  filterBy(button.ariaPressed === "true" ? {} : { verdict: button.dataset.verdict, cause: button.dataset.showCause });
  byId("cases-title").scrollIntoView();
});
addEventListener("hashchange", followLink);

if (!followLink()) {
  applyFilters();
  if (matching[0] && matching[0].tone !== "good") matching[0].fold.open = true;
}
