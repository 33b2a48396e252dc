// The reading and labelling screen: the next traces are fetched ahead and saves go out behind,
// so that one key finishes a trace with no wait.

import { Outbox } from "./outbox.js";

const KEPT_AHEAD = 3;
// An empty Enter this soon after a trace appeared is a doubled key, not a judgement.
const SHORTEST_LOOK_MS = 250;

const find = (name) => document.querySelector(`[data-${name}]`);
const [form, stage, ending, problem] = ["strip", "stage", "ending", "problem"].map(find);
const box = form.elements.note;
const verdictButtons = [...form.querySelectorAll("[name=verdict]")];
const storageKey = `firstfault:${form.dataset.owner}:${form.getAttribute("action")}`;

const cards = [];
let position = 0;
let shownAt = -Infinity;
let verdict = "";
let isFetching = false;
let isExhausted = false;
let trouble = null;
let progress = JSON.parse(document.getElementById("progress").textContent);

const outbox = new Outbox(storageKey, form.getAttribute("action"), {
  saved(fields, revision) {
    for (const card of cards) if (card.id === fields.trace) card.revision = revision;
  },
  refused(fields, message) {
    say(`${message} You wrote: “${fields.note}”`);
  },
  changed(news = trouble) {
    trouble = news;
    showStatus();
  },
});

function draftKey(card) {
  return `${storageKey}:draft:${card.id}`;
}

function say(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

function showStatus() {
  const waiting = outbox.entries.length;
  const status = find("status");
  status.classList.toggle("unsaved", Boolean(waiting && trouble));
  if (waiting && trouble) {
    const cause = trouble === "offline" ? "no connection, retrying" : "reload to sign in again";
    status.textContent = `${waiting} not saved yet: ${cause}`;
  } else if (waiting) {
    status.textContent = "Saving…";
  } else if (cards[position] && box.value !== cards[position].note) {
    status.textContent = "Not saved yet";
  } else {
    status.textContent = cards.some((card) => card.isFinished) ? "Saved" : "";
  }
}

function showProgress() {
  const { done, total, time_left: timeLeft } = progress;
  const bar = document.querySelector(".screen-top progress");
  Object.assign(bar, { value: total ? done : 0, max: total || 1 });
  const count = total === null ? `${done} done` : `${done} of ${total}`;
  find("progress").textContent = timeLeft && done < total ? `${count} · ${timeLeft} left` : count;
}

function choose(value) {
  verdict = value;
  for (const button of verdictButtons) button.setAttribute("aria-pressed", button.value === value);
}

function show({ draw = true } = {}) {
  const card = cards[position];
  const isOver = !card && isExhausted;
  stage.hidden = form.hidden = isOver;
  ending.hidden = !isOver;
  form.inert = !card;
  find("back").disabled = position === 0;
  if (draw) stage.innerHTML = card?.html ?? "";
  if (draw || box.value === (card?.note ?? "")) {
    box.value = card ? (localStorage.getItem(draftKey(card)) ?? card.note) : "";
  }
  if (card) {
    choose(card.verdict ?? "");
    (verdictButtons.length ? stage.querySelector(".exchange") : box).focus({ focusVisible: false });
    if (draw) shownAt = performance.now();
  }
  showProgress();
  showStatus();
  if (cards.length - position <= KEPT_AHEAD) fetchMore();
}

async function fetchMore() {
  if (isFetching || isExhausted) return;
  isFetching = true;
  const unsent = outbox.entries.map((entry) => entry.fields.trace);
  const url = new URL(form.dataset.more, location);
  const held = [...cards.slice(position).map((card) => card.id), ...unsent];
  for (const id of held) url.searchParams.append("held", id);
  try {
    const response = await fetch(url, { headers: { Accept: "application/json" } });
    const answer = await response.json();
    const wasWaiting = !cards[position];
    cards.push(...answer.cards.filter(({ id }) => !cards.some((card) => card.id === id)));
    isExhausted = answer.cards.length === 0;
    progress = { ...answer.progress, done: Math.max(answer.progress.done, progress.done) };
    if (problem.dataset.fetch) say((problem.dataset.fetch = ""));
    isFetching = false;
    if (wasWaiting) show();
  } catch {
    if (!cards[position]) {
      problem.dataset.fetch = "failed";
      say("The next trace could not be loaded. Trying again…");
    }
    setTimeout(() => {
      isFetching = false;
      fetchMore();
    }, 2000);
  }
}

function finish() {
  const card = cards[position];
  if (!card) return;
  const note = box.value.trim();
  outbox.add({ trace: card.id, revision: card.revision, note, ...(verdict && { verdict }) });
  localStorage.removeItem(draftKey(card));
  if (!card.revision && !card.isFinished) progress.done += 1;
  Object.assign(card, { note, verdict, isFinished: true });
  position += 1;
  show();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter?.name === "verdict") choose(event.submitter.value);
  finish();
});

find("back").addEventListener("click", () => {
  position -= 1;
  show();
});

box.addEventListener("input", () => {
  localStorage.setItem(draftKey(cards[position]), box.value);
  showStatus();
});

box.addEventListener("keydown", (event) => {
  // Safari ends a composition before its Enter arrives, which only keyCode 229 gives away.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape") stage.querySelector(".exchange").focus();
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  const isTooSoon = !box.value.trim() && performance.now() - shownAt < SHORTEST_LOOK_MS;
  if (event.repeat || isTooSoon) return;
  if (verdictButtons.length && !verdict) stage.querySelector(".exchange").focus();
  else finish();
});

document.addEventListener("keydown", (event) => {
  if (event.target === box || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = verdictButtons.find((each) => each.dataset.key === event.key.toLowerCase());
  if (!button || !cards[position]) return;
  event.preventDefault();
  choose(button.value);
  if ("asksWhy" in button.dataset || event.shiftKey) box.focus();
  else finish();
});

const firstId = Number(form.elements.trace.value);
const isUnsent = outbox.entries.some((entry) => entry.fields.trace === firstId);
if (firstId && !isUnsent) {
  cards.push({
    id: firstId,
    html: stage.innerHTML,
    note: box.defaultValue,
    verdict: form.dataset.verdict,
    revision: Number(form.elements.revision.value),
  });
}
isExhausted = !firstId;
show({ draw: isUnsent });
outbox.send();
