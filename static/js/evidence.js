// Pointing at a citation or a number lights up its place in the passages.

function placesOf(target) {
  const trace = target.closest?.(".trace");
  const cite = trace && target.closest("[data-cites]");
  if (cite) return [trace.querySelector(`#passage-${cite.dataset.cites}`)];
  const number = trace && target.closest("[data-number]");
  return number ? [...trace.querySelectorAll(`[data-number="${number.dataset.number}"]`)] : [];
}

function light({ target }) {
  for (const lit of document.querySelectorAll(".trace .lit")) lit.classList.remove("lit");
  const places = placesOf(target);
  for (const place of places) place.classList.add("lit");
  if (!target.closest?.(".evidence")) bringIntoView(places.find((place) => place.closest(".evidence")));
}

// Only a pane of its own may scroll: on a phone, the answer would slide away under the finger.
export function bringIntoView(place) {
  const pane = place?.closest(".evidence");
  if (pane && pane.scrollHeight > pane.clientHeight) place.scrollIntoView({ block: "nearest" });
}

document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
