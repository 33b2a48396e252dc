// A link or button with data-shortcut answers to that key, unless the person is typing.

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
  document.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`)?.click();
});
