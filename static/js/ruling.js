// A strip that decides one trace by key. It also needs shortcuts.js.

const box = document.querySelector(".strip textarea");
const form = box.form;

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target !== box && event.key === "c") box.focus();
  else if (event.target === box && event.key === "Escape") box.blur();
  else if (event.target === box && event.key === "Enter" && !event.shiftKey) box.blur();
  else return;
  event.preventDefault();
});

// A held key must not rule on the traces that follow, and a typed comment must not be lost.
addEventListener("keydown", (event) => event.repeat && event.stopPropagation(), { capture: true });
let isSent = false;
form.addEventListener("submit", () => (isSent = true));
addEventListener("beforeunload", (event) => box.value.trim() && !isSent && event.preventDefault());
