// Has the browser ask before leaving a page on which a text area holds typing that was not sent.
//
// It covers every form that posts, except the reading screen's, which keeps its drafts.

const typedIn = new Set();
let submission; // the latest submit event, until the page is left or the person chooses to stay

function isUnsaved(box) {
  return box.isConnected && box.value.trim() !== box.defaultValue.trim();
}

function isBeingSent(box) {
  return submission?.target === box.form && !submission.defaultPrevented;
}

addEventListener("input", ({ target }) => {
  if (target.matches("form[method=post]:not([data-strip]) textarea")) typedIn.add(target);
});

addEventListener("submit", (event) => (submission = event));

addEventListener("beforeunload", (event) => {
  const wouldBeLost = [...typedIn].filter((box) => isUnsaved(box) && !isBeingSent(box));
  submission = undefined;
  if (wouldBeLost.length) event.preventDefault();
});

// The Back button may bring this page back as it was, with words that have been saved since.
addEventListener("pagehide", () => typedIn.clear());
