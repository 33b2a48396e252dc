// A pin names a part of the trace and the words in it, as shown. It holds no offsets, so nothing
// can shift it. See traces/pins.py.

const LONGEST_QUOTE = 2000;
const ANSWERS = "[data-part=output], .assistant > [data-part]";
const SOURCES = "[data-part=input], :is(.passage, .step:not(.assistant)) > [data-part], .result";
const QUOTED = /["“„«]([^"“”«»\n]{3,})["“”»]/;

export function pinOfSelection(root) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.rangeCount) return null;
  const selected = selection.getRangeAt(0);
  // The innermost part that holds it all, or else the first that it runs through.
  const holder = selected.commonAncestorContainer;
  const parts = [...root.querySelectorAll("[data-part]")];
  const part =
    parts.findLast((each) => each.contains(holder)) ??
    parts.find((each) => selected.intersectsNode(each) && each.checkVisibility());
  if (!part) return null;

  const start = offsetIn(part, selected.startContainer, selected.startOffset);
  const end = offsetIn(part, selected.endContainer, selected.endOffset);
  const words = part.textContent.slice(start, end);
  const quote = [...words.trim()].slice(0, LONGEST_QUOTE).join("");
  if (!quote) return null;
  const quoteStart = start + words.length - words.trimStart().length;
  const occurrence = startsOf(quote, part.textContent).indexOf(quoteStart) + 1;
  return { part: part.dataset.part, quote, occurrence };
}

// Words that a note puts in quotation marks, sought in the answer first.
export function pinOfQuotation(root, note) {
  const quote = note.match(QUOTED)?.[1].trim().slice(0, LONGEST_QUOTE);
  if (!quote) return null;
  const answers = [...root.querySelectorAll(ANSWERS)];
  const parts = [...answers.reverse(), ...root.querySelectorAll("[data-part]:not([data-part=sent])")];
  const part = parts.find((each) => each.textContent.includes(quote));
  return part ? { part: part.dataset.part, quote, occurrence: 1 } : null;
}

// Where words of an answer also stand in what the model was given. Null if there is nothing to ask.
export function echoesOf(root, pin) {
  const sources = [...root.querySelectorAll(SOURCES)];
  const isAnswer = pin?.quote && partOf(root, pin)?.matches(ANSWERS);
  if (!isAnswer || !sources.length) return null;
  const words = new RegExp(pin.quote.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "i");
  return sources.flatMap((part) => {
    const found = words.exec(part.textContent);
    return found ? [{ part, range: rangeAt(part, found.index, found[0].length) }] : [];
  });
}

export function describe(pin) {
  return pin.quote ? `“${pin.quote}”` : pin.part.replace("-", " ");
}

export function drawPin(root, pin, { reveal = false } = {}) {
  CSS.highlights?.delete("pin");
  root.querySelector(".pinned")?.classList.remove("pinned");
  const part = pin?.part && partOf(root, pin);
  if (!part) return;
  const range = pin.quote && CSS.highlights && rangeOf(part, pin);
  if (range) CSS.highlights.set("pin", new Highlight(range));
  else part.classList.add("pinned");
  if (!reveal) return;

  const place = range ? range.startContainer.parentElement : part;
  for (const fold of root.querySelectorAll("details")) fold.open ||= fold.contains(place);
  if (pin.part === "sent") root.querySelector("[data-show-diff]").checked = true;
  place.scrollIntoView({ block: "nearest" });
}

function partOf(root, pin) {
  return root.querySelector(`[data-part="${CSS.escape(pin.part)}"]`);
}

function offsetIn(part, node, offset) {
  const before = new Range();
  before.selectNodeContents(part);
  const side = before.comparePoint(node, offset);
  if (side === 0) before.setEnd(node, offset);
  return side < 0 ? 0 : before.toString().length;
}

function startsOf(quote, text) {
  const starts = [];
  for (let at = text.indexOf(quote); at >= 0; at = text.indexOf(quote, at + 1)) starts.push(at);
  return starts;
}

function rangeOf(part, { quote, occurrence }) {
  const start = startsOf(quote, part.textContent)[occurrence - 1];
  return start === undefined ? null : rangeAt(part, start, quote.length);
}

function rangeAt(part, start, length) {
  const [range, end] = [new Range(), start + length];
  const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
  for (let passed = 0, node; passed < end && (node = texts.nextNode()); passed += node.length) {
    if (passed <= start && start < passed + node.length) range.setStart(node, start - passed);
    if (end <= passed + node.length) range.setEnd(node, end - passed);
  }
  return range;
}
