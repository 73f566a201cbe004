// The embedded data, and making elements. Text only ever becomes text nodes.
const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const report = embedded("data");
report.cases.forEach((entry, number) => Object.assign(entry, { number, ticked: new Set() }));

const thousands = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `make("td.name", {title: "…"}, child, …)`. Children that are null, false or empty are left out. */
function make(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat()) {
    if (typeof part === "string" || part instanceof Node) element.append(part);
    else if (part) Object.assign(element, part);
  }
  return element;
}

const badge = (text, tone) => make(`span.badge.${tone}`, text);
const link = (text, onclick) => make("button.link", { type: "button", onclick }, text);

const unpackedBlocks = new Map();

async function detailsOf(entry) {
  const number = Math.floor(entry.number / report.casesPerBlock);
  if (!unpackedBlocks.has(number)) {
    const bytes = Uint8Array.from(atob(byId(`block-${number}`).textContent), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpackedBlocks.set(number, new Response(stream).json());
  }
  return (await unpackedBlocks.get(number))[entry.number % report.casesPerBlock];
}
