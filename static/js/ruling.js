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

// A held or doubled key must not rule on a trace that nobody has read.
const DOUBLED_KEY_MS = 250;
const shownAt = performance.now();
addEventListener("keydown", (event) => {
  const isRuling = form.querySelector(`button[data-shortcut="${CSS.escape(event.key)}"]`);
  const isDoubled = isRuling && event.timeStamp - shownAt < DOUBLED_KEY_MS;
  if (event.repeat || isDoubled) event.stopPropagation();
}, { capture: true });
