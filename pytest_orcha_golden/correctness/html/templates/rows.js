// The table of a case: the golden beside the output, with what matters less folded away.
const [SAME, TRIVIAL, MATERIAL] = [0, 1, 2];
const ROWS_AT_ONCE = 100;
const LONGEST_VALUE = 400;
const MARK_TONES = { material: "bad", known: "neutral", trivial: "warn" };
const levelOf = (row) => row.level ?? SAME;

class Comparison {
  /** `pageLink` gives a button that leads to the page on which a text is printed, or null. */
  constructor(entry, compared, level, pageLink) {
    Object.assign(this, { entry, compared, level, pageLink });
  }

  table(rows) {
    const sides = this.compared ? [this.entry.group ? "Expected" : "Golden", "Output"] : ["Output"];
    const head = make("tr", [this.entry.group ? "Edge" : "Field", ...sides].map((text) => make("th", { scope: "col" }, text)));
    return make("table.comparison", make("thead", head), make("tbody", this.rows(rows, { depth: 0, path: "", level: this.level })));
  }

  /** `place` has the rows' depth, their parent's path, and the level under which they are folded. */
  rows(rows, place) {
    const shown = [];
    let position = 0;
    for (let count = 0; position < rows.length && count < ROWS_AT_ONCE; count++) {
      let end = position;
      while (end < rows.length && levelOf(rows[end]) < place.level) end++;
      const run = rows.slice(position, end);
      // A fold would take as much room as one line does.
      if (run.length > 1 || (run.length === 1 && run[0].kind !== "line")) shown.push(this.fold(run, place));
      else shown.push(...this[rows[position].kind](rows[position], place));
      position = Math.max(end, position + 1);
    }
    const rest = rows.slice(position);
    if (rest.length) {
      const changed = rest.filter((row) => levelOf(row) === MATERIAL).length;
      const text = `${thousands(rest.length)} more${changed ? `, ${thousands(changed)} with material changes` : ""}`;
      shown.push(this.opener(text, place, () => this.rows(rest, place)));
    }
    return shown;
  }

  fold(run, place) {
    const trivial = run.filter((row) => levelOf(row) === TRIVIAL).length;
    const count = plural(run.length, `${trivial || place.lone ? "more" : "unchanged"} ${run[0].kind === "line" ? "line" : "field"}`);
    const text = trivial ? `${count}, ${thousands(trivial)} with trivial changes` : count;
    return this.opener(text, place, () => this.rows(run, { ...place, level: SAME }));
  }

  opener(text, place, rows) {
    const row = this.row("folded", place, make("td", { colSpan: this.compared ? 3 : 2 }, link(text, () => {
      const shown = rows();
      row.replaceWith(...shown);
      Object.assign(shown[0], { tabIndex: -1 }).focus({ preventScroll: true });
    })));
    return row;
  }

  row(classes, place, ...cells) {
    const row = make(`tr.${classes}`, cells);
    row.style.setProperty("--depth", place.depth);
    return row;
  }

  /** A row of three cells. Its first has the name, the tick and what kind of change it is. */
  sides(row, place, name, path, golden, output) {
    const marks = row.marks ?? [];
    const box = (mark) => mark.change !== undefined && !mark.lock
      && tickBox([[this.entry, mark.change]], `Accept ${path} ${mark.reason}`);
    const boxes = marks.map(box).filter(Boolean);
    const remarks = marks.map((mark) => make("div.remark",
      badge(mark.reason, MARK_TONES[mark.kind]), mark.lock && badge(mark.lock, "neutral.lock"), mark.note && make("span.muted", mark.note)));
    const head = make("th", { scope: "row" }, make(boxes.length ? "label.name" : "div.name", boxes, name), remarks);
    const cells = [this.compared && make("td.golden", golden), make("td.output", output)];
    return this.row(`${row.kind}.${marks[0]?.kind ?? ""}`, place, head, ...cells);
  }

  value(row, place) {
    const [golden, output] = [row.golden, row.output];
    const side = (text, other) => (row.marks?.length ? changedValue(text, other) : plainValue(text));
    return [this.sides(row, place, make("code", row.name), joinPath(place.path, row.name), side(golden, output), side(output, golden))];
  }

  listing(row, place) {
    const path = joinPath(place.path, row.name);
    const sizes = row.sizes.map((size) => make("span.muted", plural(size, "item")));
    const level = Math.min(this.level, levelOf(row));
    return [this.sides(row, place, make("code", row.name), path, ...sizes), ...this.rows(row.rows, { depth: place.depth + 1, path, level })];
  }

  line(row, place) {
    const first = row.golden[0] ?? row.output[0];
    const path = `${place.path}[${first.index}]`;
    const isPair = row.golden.length === 1 && row.output.length === 1;
    const inner = { depth: place.depth + 1, path, level: Math.max(this.level, TRIVIAL), lone: !isPair };
    const ownRows = (all) => this.rows(all ? row.rows : row.rows.filter((it) => levelOf(it) >= inner.level), { ...inner, level: SAME });

    // The rows of a line are those that follow it at a greater depth.
    const toggle = link(`[${(row.golden.length ? row.golden : row.output).map((item) => item.index).join(", ")}]`, () => {
      const all = toggle.ariaExpanded !== "true";
      toggle.ariaExpanded = all;
      while (Number(head.nextElementSibling?.style.getPropertyValue("--depth")) > place.depth) head.nextElementSibling.remove();
      head.after(...ownRows(all));
    });
    Object.assign(toggle, { ariaExpanded: false, ariaLabel: `All fields of ${path}`, title: "All fields", className: "link toggle" });
    const name = [toggle, first.title && this.pageLink(first.title)];
    const items = (side, other) => (side.length ? side.map((item) => lineItem(item, !isPair || item.index !== other[0].index)) : absent());
    const output = items(row.output, row.golden);
    const golden = row.golden.length ? row.golden.map((item) => lineItem(item, row.golden.length > 1)) : absent();
    const head = this.sides(row, place, make("span.handle", name), path, golden, this.compared ? output : lineItem(first, false));
    return [head, ...ownRows(false)];
  }
}

const joinPath = (path, name) => (path && !name.startsWith("[") ? `${path}.${name}` : path + name);
const absent = () => make("span.absent", "absent");

function lineItem(item, numbered) {
  const title = [numbered && make("span.muted", `[${item.index}] `), item.title].filter(Boolean);
  const facts = item.facts.flatMap(([key, value]) => [make("span", `${key} `, make("b", value)), " "]);
  return make("div.item", title.length > 0 && make("div", title), make("div.facts", facts));
}

function plainValue(text) {
  return text === undefined ? absent() : make("code", clipped(text, 0, LONGEST_VALUE));
}

/** The value, with the words in which it differs from the other side's marked. */
function changedValue(text, other = "") {
  if (text === undefined) return absent();
  const [own, others] = [text, other].map((it) => it.match(/[\p{L}\p{M}\p{N}]+(?:[.,]\d+)*|[^]/gu) ?? []);
  const shortest = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < shortest && own[start] === others[start]) start++;
  while (end < shortest - start && own.at(-1 - end) === others.at(-1 - end)) end++;
  const [before, within, after] = [[0, start], [start, own.length - end], [own.length - end]].map((range) => own.slice(...range).join(""));
  const context = LONGEST_VALUE / 4;
  return make("code", clipped(before, before.length - context, before.length),
    within && make("mark", clipped(within, 0, LONGEST_VALUE)), clipped(after, 0, context));
}

/** A part of a long text, with a button for the whole. */
function clipped(text, from, to) {
  if (from <= 0 && to >= text.length) return text;
  const part = text.slice(Math.max(from, 0), to);
  const whole = link(`… ${thousands(text.length - part.length)} more …`, () => span.replaceChildren(text));
  const span = make("span", from > 0 ? [whole, part] : [part, whole]);
  return span;
}
