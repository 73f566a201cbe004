{
  const [search, trait, issue, unfold, shown] = ["search", "trait", "issue", "unfold", "shown"].map((id) =>
    document.getElementById(id),
  );
  const invoices = [...document.querySelectorAll(".invoice")];

  // Building every invoice's lines at the start would take seconds in a long report.
  const BUILT_AT_ONCE = 20;
  const build = (invoice) => {
    const source = invoice.querySelector("noscript");
    if (source) source.parentElement.innerHTML = source.textContent;
  };
  const nearby = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && build(entry.target)),
    { rootMargin: "200px" },
  );
  invoices.forEach((invoice, position) => (position < BUILT_AT_ONCE ? build(invoice) : nearby.observe(invoice)));
  addEventListener("beforeprint", () => invoices.filter((invoice) => invoice.open).forEach(build));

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
        words.every((word) => invoice.dataset.words.includes(word))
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
