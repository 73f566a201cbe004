{
  const [search, trait, issue, unfold, shown] = ["search", "trait", "issue", "unfold", "shown"].map((id) =>
    document.getElementById(id),
  );
  const invoices = [...document.querySelectorAll(".invoice")];
  const texts = new Map();
  const textOf = (invoice) => {
    if (!texts.has(invoice)) {
      const parts = invoice.querySelectorAll(":scope > summary, .line > summary");
      texts.set(invoice, [...parts].map((part) => part.textContent).join(" ").toLowerCase());
    }
    return texts.get(invoice);
  };
  const has = (list, value) => !value || list.split(" ").includes(value);
  const visible = () => invoices.filter((invoice) => !invoice.hidden);
  const allOpen = () => visible().every((invoice) => invoice.open);
  const label = () => (unfold.textContent = allOpen() ? "Close all" : "Open all");

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const invoice of invoices) {
      invoice.hidden = !(
        has(invoice.dataset.traits, trait.value) &&
        has(invoice.dataset.issues, issue.value) &&
        words.every((word) => textOf(invoice).includes(word))
      );
    }
    shown.textContent = `${visible().length} of ${invoices.length}`;
    label();
  };
  for (const control of [search, trait, issue]) control.addEventListener("input", filter);
  filter();

  unfold.addEventListener("click", () => {
    const open = !allOpen();
    for (const invoice of visible()) invoice.open = open;
    label();
  });

  // The paragraphs that prompts have in common are stored once, and filled in when a prompt is opened.
  document.addEventListener(
    "toggle",
    ({ target }) => {
      if (target.matches(".invoice")) label();
      if (!target.matches(".exchange")) return;
      for (const gap of target.querySelectorAll("[data-shared]")) {
        gap.replaceWith(document.getElementById(`shared-${gap.dataset.shared}`).content.textContent);
      }
    },
    true,
  );
}
