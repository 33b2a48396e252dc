// Drops the second click of a double click, where it would act on something that nobody has seen.

const DOUBLE_CLICK_MS = 500;
// Some touch screens count no clicks, so two this close in time and place are taken for a double one.
const DOUBLE_TAP_MS = 250;
const DOUBLE_TAP_PX = 10;

// A control that a script answers at once, such as by bringing up the next note. Mark it, or an
// element around it, with `data-single-click`.
const ANSWERED_AT_ONCE = "[data-single-click], [data-strip] button:not([type=button])";

let firstClick; // the latest click, if it was on such a control

// Wherever it lands, since the first click may have put another control under the pointer.
// It is timed from the click that acted, so that somebody who keeps clicking does get on.
function repeatsFirstClick(event) {
  const isByKey = event.detail === 0;
  if (!firstClick || isByKey) return false;
  const waited = event.timeStamp - firstClick.timeStamp;
  if (event.detail > 1) return waited < DOUBLE_CLICK_MS;
  const moved = Math.hypot(event.clientX - firstClick.clientX, event.clientY - firstClick.clientY);
  return waited < DOUBLE_TAP_MS && moved < DOUBLE_TAP_PX;
}

// The server acts once on a form that is sent twice, but it cannot show a new token twice. Nor can
// it tell when the second click lands on the next page, where the same button undoes one more change.
function sendsFormAgain(event) {
  const button = event.target.closest("button");
  const sendsForm = button?.type === "submit" && button.form?.getAttribute("method") === "post";
  return event.detail > 1 && sendsForm && !button.matches(ANSWERED_AT_ONCE);
}

function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => {
  if (repeatsFirstClick(event) || sendsFormAgain(event)) return drop(event);
  const isGuarded = event.detail > 0 && event.target.closest(ANSWERED_AT_ONCE);
  firstClick = isGuarded ? event : undefined;
}, { capture: true });

// The second press would still focus the button, and the next Enter would then press it.
addEventListener("mousedown", (event) => repeatsFirstClick(event) && drop(event), { capture: true });
addEventListener("input", () => (firstClick = undefined), { capture: true });
