// The reading and labelling screen: the next traces are fetched ahead and saves go out behind,
// so that one key finishes a trace with no wait.

import { follow } from "./conversation.js";
import { editsBetween, Faults, withEdits } from "./faults.js";
import { Keys } from "./keys.js";
import { restoreWork, restoreWorkAfterPaint, setWorkAside } from "./late-work.js";
import { Line } from "./line.js";
import { Marks } from "./marks.js";
import { Notices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { find, parsed } from "./page.js";
import { Pinning } from "./pinning.js";
import { Shelf } from "./shelf.js";

// A key this soon after a trace appeared is the last one doubled, not a judgement.
const DOUBLED_KEY_MS = 250;
const PREPARED_AFTER_MS = 120;
const RECEIPTS_KEPT = 20;
const OUTCOMES = { fault: "Your note", fine: "You found nothing wrong", later: "Left for later" };

const [form, stage] = ["strip", "stage"].map(find);
const box = form.elements.note;
const path = form.getAttribute("action");
const verdictButtons = [...form.querySelectorAll("[name=verdict]")];
const marks = find("marks") && new Marks({ box, changed: keepMarks });
const hasVerdicts = verdictButtons.length > 0 || Boolean(marks);
const shelf = (name) => new Shelf(`firstfault:${form.dataset.owner}:${path}:${name}`);

// What is typed and not saved, by trace, and the saves that the server turned down.
const drafts = shelf("draft");
const refusals = shelf("refused");
// Under "latest", the trace and revision of the last few saves, for the next page to look at.
const receipts = shelf("receipts");
// For each save of this tab, the position of its card and what the card held before.
const undoable = [];
let shown, verdict;
let shownAt = -Infinity;
let hasTyped = false;

const outbox = new Outbox(shelf("outbox"), path, {
  saved(fields, revision) {
    notices.hasSaved = true;
    for (const card of line.cards) if (card.id === fields.trace) card.revision = revision;
    const latest = [...(receipts.get("latest") ?? []), [fields.trace, revision]];
    receipts.set("latest", latest.slice(-RECEIPTS_KEPT));
  },
  refused({ trace, note, edits }, problem) {
    const further = withEdits([], JSON.parse(edits ?? "[]"));
    refusals.set(`${Date.now()}:${trace}`, { trace, note, further, problem });
    notices.draw();
  },
  changed: () => notices.drawStatus(),
});

const start = JSON.parse(document.getElementById("start").textContent);
const unsent = () => outbox.waiting.map((fields) => fields.trace);
const line = new Line(lineUrl(), start, {
  unsent,
  changed() {
    if (!shown) return show();
    prepareNext();
    showProgress();
    notices.draw();
  },
});

const notices = new Notices({ line, outbox, drafts, refusals, path });
const pinning = hasVerdicts ? null : new Pinning({ stage, box, changed: keepDraft });
const faults = pinning && new Faults({ box, pinning, changed: keepDraft });

const keys = new Keys({
  stage,
  box,
  hasVerdicts,
  enter(event) {
    if (event.repeat || isDoubled(event)) return;
    if (hasVerdicts && !verdict && !marks) keys.leaveBox();
    else finish();
  },
  confirms: () => Boolean(shown && (marks || (shown.filledIn && verdict))),
  giveVerdict(button, event) {
    if (!shown || isDoubled(event)) return;
    answer(button.value);
    if ("asksWhy" in button.dataset || event.shiftKey) box.focus();
    else finish();
  },
  another: faults && (() => faults.another()),
  commands: {
    b: () => stayingOutOfBox(back),
    n: () => stayingOutOfBox(forward),
    z: () => undoable.length && faults && stayingOutOfBox(undo),
    m: (event) => pinning?.pinStep({ result: event.shiftKey }),
  },
});

// These keys are often pressed several times, and the second press must not be typed into a note.
function stayingOutOfBox(command) {
  command();
  if (shown) keys.leaveBox();
}

function isDoubled(event) {
  return !hasTyped && event.timeStamp - shownAt < DOUBLED_KEY_MS;
}

function lineUrl() {
  const url = new URL(location);
  url.searchParams.delete("trace");
  if (form.dataset.scope) url.searchParams.set("scope", form.dataset.scope);
  return url;
}

// Moving

function show() {
  const card = (shown = line.current);
  stage.hidden = form.hidden = line.isOver;
  find("ending").hidden = !line.isOver;
  form.inert = !card;
  if (card) card.element ??= parsed(card.html);
  if (stage.firstElementChild !== card?.element || stage.childElementCount > 1) {
    stage.replaceChildren(card?.element ?? "");
    shownAt = performance.now();
  }
  const written = { ...card, ...(card && drafts.get(card.id)) };
  box.value = written.note ?? "";
  hasTyped = false;
  choose(written.verdict ?? "");
  marks?.show(card, written.answers);
  if (written.pin || written.further?.length) restoreWork(card.element);
  else if (card) restoreWorkAfterPaint(card.element);
  faults?.show(card, card && drafts.get(card.id));
  if (card && hasVerdicts) keys.leaveBox();
  else if (card) focusBox();

  showStrip(card);
  showProgress();
  notices.draw();
  line.fill();
  follow(card?.element);
  document.dispatchEvent(new CustomEvent("card-shown", { detail: card }));
  setTimeout(prepareNext, PREPARED_AFTER_MS);
}

// While this trace is being read, so that Enter has only to lay the next one out.
function prepareNext() {
  const next = line.cards[line.position + 1];
  if (next) next.element ??= document.adoptNode(setWorkAside(parsed(next.html)));
}

// On a phone, the keyboard would cover the trace.
function focusBox() {
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}

function goTo(position) {
  line.position = position;
  const url = new URL(location);
  if (url.searchParams.has("trace")) {
    url.searchParams.delete("trace");
    history.replaceState(null, "", url);
  }
  show();
}

function back() {
  if (line.position > 0) goTo(line.position - 1);
}

function forward() {
  if (shown?.isFinished || shown?.wasDone) goTo(line.position + 1);
}

// Saving

function finish(outcome) {
  const card = shown;
  if (!card) return;
  if (outcome !== "later" && faults?.asksForWords()) return;
  const note = box.value.trim();
  undoable.push({ position: line.position, before: { ...card } });
  if (marks) save(card, { note, answers: marks.answers });
  else if (hasVerdicts) save(card, { note, verdict });
  else {
    const notes = faults.toSave();
    save(card, { ...notes, outcome: outcome ?? (notes.note ? "fault" : "fine") });
  }
  card.isFinished = true;
  drafts.delete(card.id);
  goTo(line.position + 1);
}

function save(card, { edits, ...values }) {
  const fields = { trace: card.id, revision: card.revision, ...values };
  if (form.elements.wording) fields.wording = form.elements.wording.value;
  if (card.route) fields.route = card.route;
  if (edits?.length) {
    fields.edits = JSON.stringify(edits);
    card.further = withEdits(card.further, edits);
  }
  outbox.add({ ...fields, pin: values.pin ? JSON.stringify(values.pin) : "" });
  Object.assign(card, values);
}

// One more save, which puts back what was there. The undone words return to the box.
function undo() {
  const { position, before } = undoable.pop();
  const card = line.cards[position];
  if (card.note && !before.note && !drafts.get(card.id)) {
    drafts.set(card.id, { name: card.name, note: card.note, pin: card.pin, further: card.further });
  }
  const edits = editsBetween(card.further, before.further);
  save(card, { note: before.note, pin: before.pin, edits, outcome: before.outcome ?? "undone" });
  card.isFinished = before.isFinished;
  goTo(position);
}

function keepDraft() {
  if (!shown) return;
  const typed = faults?.typed ?? { note: box.value, pin: null };
  const { note, pin } = typed;
  const isSaved = note === shown.note && JSON.stringify(pin) === JSON.stringify(shown.pin ?? null);
  const isBlank = !(note.trim() || shown.note);
  if ((isSaved || isBlank) && !faults?.hasEdits) drafts.delete(shown.id);
  else drafts.set(shown.id, { name: shown.name, ...typed, verdict, answers: marks?.answers });
  notices.drawStatus();
}

// Changing a mark is a judgement, so the Enter that follows is no doubled key.
function keepMarks() {
  hasTyped = true;
  keepDraft();
}

// The person's own answer. A reason that was filled in for another answer goes with that.
function answer(value) {
  const isFilledIn = shown?.filledIn && !shown.isFinished;
  if (isFilledIn && value !== shown.verdict && box.value === shown.note) box.value = "";
  choose(value);
}

function choose(value) {
  verdict = value;
  for (const button of verdictButtons) button.setAttribute("aria-pressed", button.value === value);
}

// What the page says

function showStrip(card) {
  for (const button of document.querySelectorAll("[data-back]")) button.disabled = !line.position;
  const filledIn = card?.isFinished ? "" : (card?.filledIn ?? "");
  if (find("filled-in")) Object.assign(find("filled-in"), { hidden: !filledIn, textContent: filledIn });
  if (hasVerdicts) return;
  find("undo").disabled = !undoable.length;
  find("raw").setAttribute("aria-pressed", false);
  const outcome = OUTCOMES[card?.outcome];
  Object.assign(find("outcome"), { hidden: !outcome, textContent: outcome });
  showLater();
}

function showLater() {
  const link = find("later");
  if (!link) return;
  const later = new Set(link.dataset.later.split(" ").filter(Boolean).map(Number));
  for (const each of line.cards) later[each.outcome === "later" ? "add" : "delete"](each.id);
  Object.assign(link, { hidden: !later.size, textContent: `Read the ${later.size} left for later` });
  const shortcut = find("later-now");
  if (shortcut) Object.assign(shortcut, { hidden: !later.size || line.isOver, textContent: `${later.size} for later` });
}

function showProgress() {
  const { done, total, timeLeft } = line.progress;
  const bar = document.querySelector(".screen-top progress");
  Object.assign(bar, { max: total || 1, value: total ? done : 0 });
  const count = total === null ? `${done} done` : `${done} of ${total}`;
  find("progress").textContent = timeLeft && done < total ? `${count} · ${timeLeft} left` : count;
}

async function toggleRaw() {
  const [card, button] = [shown, find("raw")];
  if (!card) return;
  const open = stage.querySelector(".raw");
  if (open) open.remove();
  else {
    const response = await fetch(button.dataset.url + card.id, { redirect: "error" }).catch(() => null);
    const html = response?.ok ? await response.text() : find("no-raw").innerHTML;
    if (shown !== card || stage.querySelector(".raw")) return;
    stage.append(parsed(html));
  }
  button.setAttribute("aria-pressed", !open);
  if (keys.isCommanding) keys.leaveBox();
}

// Wiring

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { name, value } = event.submitter ?? {};
  if (name === "verdict") {
    // The first press asks why, as the key does. With a reason, or pressed again, it saves.
    const wasChosen = verdict === value;
    answer(value);
    const asksWhy = "asksWhy" in event.submitter.dataset && !box.value.trim();
    if (asksWhy && !wasChosen) return box.focus();
  }
  // On a touch screen the box does not take the focus, and Enter would press this button again.
  event.submitter?.blur();
  finish(name === "outcome" ? value : undefined);
});

box.addEventListener("input", () => {
  hasTyped = true;
  if (faults) find("needs-words").hidden = true;
  pinning?.followQuotation();
  keepDraft();
});

// A selection keeps the focus, so that it can be copied. A plain click gives it back to the box.
stage.addEventListener("click", (event) => {
  if (hasVerdicts || !event.detail) return;
  keys.isCommanding = false;
  if (getSelection().isCollapsed) focusBox();
});

for (const button of document.querySelectorAll("[data-back]")) button.addEventListener("click", back);
find("undo")?.addEventListener("click", undo);
find("raw")?.addEventListener("click", toggleRaw);

const [first] = line.cards;
const isChosen = new URL(location).searchParams.has("trace");
if (first) {
  first.element = stage.firstElementChild;
  first.wasDone = isChosen && first.revision > 0 && first.outcome !== "undone";
}
// The page before this one may have seen a save through while this one was on its way.
const isOutdated = new Map(receipts.get("latest")).get(first?.id) > first?.revision;
receipts.delete("latest");
if (isOutdated) location.reload();

const typedEarly = box.value !== box.defaultValue && box.value;
if (first && unsent().includes(first.id)) {
  // The server drew the page before it had heard of this trace's save.
  const sent = outbox.waiting.findLast((fields) => fields.trace === first.id);
  Object.assign(first, { ...sent, pin: JSON.parse(sent.pin || "null") });
  const saves = outbox.waiting.filter((fields) => fields.trace === first.id);
  first.further = withEdits(first.further, saves.flatMap((fields) => JSON.parse(fields.edits ?? "[]")));
  first.isFinished = sent.outcome !== "undone";
  if (first.isFinished && !isChosen) line.position = 1;
} else if (first && typedEarly) {
  drafts.set(first.id, { name: first.name, note: typedEarly });
}
show();
outbox.send();
