// What is ticked, and the commands that accept exactly that. All arguments arrive quoted for a shell.
const NEW_GOLDEN = -1;
const ticksOfCause = report.causes.map(() => []);
const ticksOfBox = new WeakMap();

for (const entry of report.cases) {
  entry.ticks = entry.canCreate ? [[entry, NEW_GOLDEN]] : [];
  entry.changes.forEach(([cause, option], change) => {
    if (option === null) return;
    entry.ticks.push([entry, change]);
    ticksOfCause[cause].push([entry, change]);
  });
}

/** Make a checkbox stand for some ticks, each a case and the number of one of its changes. */
function bindBox(box, ticks) {
  ticksOfBox.set(box, ticks);
  box.disabled = ticks.length === 0;
  box.addEventListener("change", () => setTicks(ticks, box.checked));
  showBox(box);
  return box;
}

const tickBox = (ticks, ariaLabel) => bindBox(make("input", { type: "checkbox", ariaLabel }), ticks);

function showBox(box) {
  const ticks = ticksOfBox.get(box);
  const count = ticks.filter(([entry, change]) => entry.ticked.has(change)).length;
  box.checked = count > 0 && count === ticks.length;
  box.indeterminate = count > 0 && count < ticks.length;
}

function setTicks(ticks, on) {
  for (const [entry, change] of ticks) entry.ticked[on ? "add" : "delete"](change);
  document.querySelectorAll("input[type=checkbox]").forEach(showBox);
  const entries = report.cases.filter((entry) => entry.ticked.size);
  const created = entries.filter((entry) => entry.canCreate).length;
  const changes = entries.reduce((sum, entry) => sum + entry.ticked.size, 0) - created;
  byId("ticked").textContent = [
    changes && `${plural(changes, "change")} in ${plural(entries.length - created, "case")}`,
    created && plural(created, "new golden"),
  ].filter(Boolean).join(", ");
  byId("command").textContent = commandsFor(entries).join("\n");
  byId("copy").textContent = "Copy";
  byId("accept").hidden = entries.length === 0;
}

/** `--field` and `--reason` options, if in this case they select the ticked changes and no other. */
function causeOptions(entry) {
  if (entry.group || entry.canCreate) return null;
  const numbers = new Set([...entry.ticked].map((change) => entry.changes[change][0]));
  const causes = [...numbers].sort((a, b) => a - b).map((number) => report.causes[number]);
  const [fields, reasons, selected] = ["field", "reason", "selects"].map((key) => new Set(causes.map((it) => it[key])));
  const exact = entry.changes.every(([number], change) => {
    const cause = report.causes[number];
    return entry.ticked.has(change) === (selected.has(cause.selects) && reasons.has(cause.reason));
  });
  return exact ? [...fields, ...reasons].join(" ") : null;
}

/**
 * A case is in one command only, since an accept can move the lines that a later one would name.
 * And every command names its cases, since the stored results can hold more than this run.
 */
function commandsFor(entries) {
  const isWhole = (entry) => entry.ticked.size >= entry.changes.length;
  const byCause = new Map(entries.map((entry) => [entry, causeOptions(entry)]));
  const needed = new Set(entries.filter((entry) => !isWhole(entry)).map((entry) => byCause.get(entry)));
  const single = [];
  const shared = new Map();
  for (const entry of entries) {
    let options = byCause.get(entry);
    if (isWhole(entry) && (options === null || !needed.has(options))) options = "";
    if (options === null) {
      const changes = [...entry.ticked].sort((a, b) => a - b);
      single.push(command([entry], changes.map((change) => entry.changes[change][1]).join(" ")));
    } else if (shared.has(options)) shared.get(options).push(entry);
    else shared.set(options, [entry]);
  }
  return [...single, ...[...shared].map(([options, group]) => command(group, options))];
}

function command(entries, selection) {
  const ids = entries.map((entry) => entry.argument).join(" ");
  const options = [selection, report.command.options];
  const likeAnOption = entries.some((entry) => entry.id.startsWith("-"));
  return [report.command.start, ...(likeAnOption ? [...options, "--", ids] : [ids, ...options])].filter(Boolean).join(" ");
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(byId("command"));
    byId("copy").textContent = "Selected: copy it";
  }
}

document.querySelectorAll("[data-cause]").forEach((box) => bindBox(box, ticksOfCause[box.dataset.cause]));
byId("copy").addEventListener("click", copyCommand);
byId("untick").addEventListener("click", () => setTicks(report.cases.flatMap((entry) => entry.ticks), false));
