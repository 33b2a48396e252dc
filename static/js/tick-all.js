// A checkbox with data-tick-all ticks, or clears, those in its table.

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.closest("table").querySelectorAll("tbody [type=checkbox]")) {
    box.checked = target.checked;
  }
});
