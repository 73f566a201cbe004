"use strict";
{
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const show = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.setAttribute("aria-pressed", dark);
  };
  show(system.matches);
  system.addEventListener("change", () => show(system.matches));
  button.addEventListener("click", () => show(document.documentElement.dataset.theme !== "dark"));
  button.hidden = false;

  // "/" goes to the page's search box.
  document.addEventListener("keydown", (event) => {
    const search = document.querySelector("input[type=search]");
    if (event.key === "/" && search && !event.target.matches("input[type=search], input[type=text], textarea")) {
      event.preventDefault();
      search.focus();
    }
  });
}
