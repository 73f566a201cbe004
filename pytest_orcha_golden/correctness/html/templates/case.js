// An opened case: its notices, its comparison, and its document.
const NOTICE_LINES = 2000;
const VIEWS = [[MATERIAL, "Material"], [TRIVIAL, "Trivial too"], [SAME, "Everything"]];

async function caseBody(entry) {
  const details = await detailsOf(entry);
  const pane = documentPane(report.documents[entry.number], details.document);
  const tables = make("div.tables");
  const highest = [...details.rows, ...details.otherRows].reduce((most, row) => Math.max(most, levelOf(row)), SAME);
  const views = VIEWS.filter(([level]) => level === highest || level === SAME || (level === TRIVIAL && entry.trivial));
  const buttons = views.map(([level, text]) => make("button", { type: "button", onclick: () => show(level) }, text));

  function show(level) {
    buttons.forEach((button, position) => (button.ariaPressed = views[position][0] === level));
    const comparison = new Comparison(entry, details.compared, level, pane.pageLink);
    tables.replaceChildren();
    if (details.rows.length) tables.append(comparison.table(details.rows));
    else if (entry.group && details.compared) tables.append(make("p.muted", "No documents matched, and none were expected to."));
    if (details.otherRows.length) tables.append(make("h3", "In other attempts"), comparison.table(details.otherRows));
  }
  show(highest);

  const about = make("p.muted.about", entry.description && make("span", entry.description),
    make("code", details.goldenFile), details.commit && make("span", "pipeline commit ", make("code", details.commit.slice(0, 10))));
  const bar = make("div.bar-above", about, buttons.length > 1 && make("div.views", { role: "group", ariaLabel: "Rows shown" }, buttons));
  return make("div.case-body", make("div.stack", bar, details.notices.map(notice), tables), pane.element);
}

function notice({ tone, heading, lines }) {
  const rest = lines.length - NOTICE_LINES;
  const text = [...lines.slice(0, NOTICE_LINES), ...(rest > 0 ? [`and ${thousands(rest)} more: see the JSON report`] : [])].join("\n");
  return make(`div.notice.${tone}`, make("p", heading), text && make("pre", { tabIndex: 0 }, text));
}

/** `source` is the number of an embedded document, or why there is none, or null for a match group. */
function documentPane(source, name) {
  if (source === null) return { element: null, pageLink: () => null };
  const heading = make("div.bar-above", make("code.muted", name));
  if (typeof source === "string") {
    const element = make("aside.document.unavailable", heading, make("p.muted", `No picture of the document. ${source}`));
    return { element, pageLink: () => null };
  }
  const { images, texts, note } = embedded(`document-${source}`);
  const pages = images.map((image, index) =>
    make("img", { src: `data:image/jpeg;base64,${image}`, alt: `Page ${index + 1} of ${name}`, decoding: "async" }));
  const sheet = make("div.sheet", { tabIndex: 0, role: "group", ariaLabel: "The document" }, pages.length ? pages : make("pre", texts[0]));
  if (pages.length) {
    const zoom = make("button", { type: "button", ariaPressed: false }, "Zoom");
    zoom.onclick = () => magnify(sheet.clientWidth / 2, 0);
    sheet.onclick = (event) => {
      const frame = sheet.getBoundingClientRect();
      magnify(event.clientX - frame.left, event.clientY - frame.top);
    };
    // The point under the pointer stays where it is.
    const magnify = (x, y) => {
      const shares = [(sheet.scrollLeft + x) / sheet.scrollWidth, (sheet.scrollTop + y) / sheet.scrollHeight];
      zoom.ariaPressed = sheet.classList.toggle("zoomed");
      sheet.scrollTo(shares[0] * sheet.scrollWidth - x, shares[1] * sheet.scrollHeight - y);
    };
    heading.append(make("span.muted.count", plural(pages.length, "page")), zoom);
  }

  const squeezed = (text) => text.toLowerCase().replace(/\s+/g, "");
  const printed = pages.length > 1 ? texts.map(squeezed) : [];
  function pageLink(title) {
    const wanted = squeezed(title);
    const found = printed.flatMap((text, index) => (text.includes(wanted) ? [index] : []));
    if (found.length !== 1) return null;
    return link(`page ${found[0] + 1}`, () => {
      sheet.scrollTo({ top: pages[found[0]].offsetTop });
      sheet.scrollIntoView({ block: "nearest" });
    });
  }
  return { element: make("aside.document", heading, note && make("p.muted", note), sheet), pageLink };
}
