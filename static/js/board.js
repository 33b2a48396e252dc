// The board: one key sends the current note, or the selected ones, to a failure mode.

import { enableDragging } from "./board-drag.js";
import { assignKeys, enableKeys, keys } from "./board-keys.js";
import { NO_OFFER, offerFor } from "./board-offers.js";
import { enableSplitting, offerSplit } from "./board-split.js";
import { Store } from "./board-store.js";
import { byId, counted, drawModes, drawNotes, flash } from "./board-view.js";

// Once a person may have read the chips, newer suggestions no longer change what Enter does.
const READ_MS = 250;
const PROBLEM_MS = 5000;
const DRAWN_AHEAD = 60;
const UNSORTED = { number: null, name: "Unsorted", definition: "" };

const selected = new Set();
const traces = new Map();
let store;
let source = null; // the mode whose notes are shown
let shown = []; // those notes, filtered and in order
let current; // the one under the cursor
let offered = NO_OFFER; // what is on its chips
let overtaken; // the id of the note under the cursor, once somebody else has moved it away
let isUndoing = false;
let offeredAt = { ids: "", time: 0 };
let ranks; // set by "more like this"
let drawn = DRAWN_AHEAD;
let renaming; // the mode whose name is in the name field
let problemAt = 0;
let aim = -1; // which of the modes that match a typed name Enter would take

const modeOf = (number) => store.modes.find((mode) => mode.number === number);
const typedName = () => (renaming ? "" : byId("name").value.trim().replace(/\s+/g, " "));
const chosen = () => (selected.size ? [...selected] : current ? [current.id] : []);
const isOvertaken = () => current !== undefined && current.id === overtaken;
const isRewritten = (id) => id in store.rewritten;
const has = (text, typed) => typed.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

function matchingModes() {
  return store.modes.filter((mode) => has(`FM-${mode.number} ${mode.name}`, typedName()));
}

function aimedMode() {
  const typed = typedName().toLowerCase();
  const isNamed = (mode) => [mode.name.toLowerCase(), `fm-${mode.number}`].includes(typed);
  return matchingModes()[aim] ?? store.modes.find(isNamed);
}

function update({ isPoll = false, isFromServer = false, summary } = {}) {
  if (source !== null && !modeOf(source)) return show(null); // merged or discarded meanwhile
  assignKeys(store.modes);
  const before = shown;
  const filter = byId("filter").value;
  // A note that somebody else has moved stays under the cursor, or a key meant for it would sort the next.
  const hasLeft = current && store.placeOf(current.id) !== source;
  overtaken = hasLeft && (isOvertaken() || (isFromServer && !isUndoing)) ? current.id : undefined;
  const isHere = (note) => store.placeOf(note.id) === source || note.id === overtaken;
  shown = store.notes.filter((note) => isHere(note) && has(note.text, filter));
  if (ranks) shown.sort((a, b) => (ranks.get(a.id) ?? ranks.size) - (ranks.get(b.id) ?? ranks.size));
  const visible = new Map(shown.map((note) => [note.id, note]));
  for (const id of selected) if (!visible.has(id) || id === overtaken) selected.delete(id);
  const next = current && before.slice(before.indexOf(current)).find((note) => visible.has(note.id));
  current = next ? visible.get(next.id) : shown[0];

  const ids = `${source} ${chosen()}`;
  if (ids !== offeredAt.ids) offeredAt = { ids, time: performance.now() };
  const isUnread = performance.now() - offeredAt.time < READ_MS;
  const hasLearned = offered.sure === null && !isPoll; // from this person's own last move
  if (isUnread || hasLearned || !offered.likeliest.every(modeOf)) offered = offerFor(store, source, chosen());
  if (summary !== undefined) byId("said").textContent = summary;
  draw();
  if (!isPoll) byId(`note-${current?.id}`)?.scrollIntoView({ block: "nearest" });
}

function chips() {
  if (isOvertaken() && !selected.size) return [];
  const modes = offered.likeliest.map((to) => ({
    to,
    keys: [to === offered.sure && "Enter", keys.get(to)].filter(Boolean),
    label: to === source ? "Keep it here" : modeOf(to).name,
  }));
  const label = offered.newMode ? `New mode: ${offered.newMode}…` : "New mode…";
  if (offered.sure === null && source === null) return [{ keys: ["Enter"], label }, ...modes];
  return [...modes, { keys: ["n"], label }];
}

function chipsHeading() {
  const isUnsure = source === null && offered.sure === null && store.modes.length && !isOvertaken();
  return [selected.size && `The ${selected.size} selected:`, isUnsure && "No mode clearly fits."].filter(Boolean).join(" ");
}

function overtakenMessage() {
  const place = modeOf(store.placeOf(overtaken))?.name ?? "the unsorted notes";
  return `Somebody else has just moved this note to ${place}.`;
}

function about(note) {
  if (note.id === overtaken) return `${overtakenMessage()} Enter goes on.`;
  const offer = source === null ? store.offers[note.id] : undefined;
  const likeliest = note !== current && modeOf(offer?.sure);
  const suggestedBy = source !== null && store.suggestedBy[note.id];
  return [
    isRewritten(note.id) && `Rewritten since it was sorted, when it said “${store.rewritten[note.id]}”`,
    note.quote && `“${note.quote}”`,
    note.trace_name,
    note.position > 1 && "further fault",
    note.by_model ? `${note.author} (model)` : note.author,
    likeliest && `likeliest: ${likeliest.name}`,
    offer?.model && `suggestion by ${offer.model}`,
    suggestedBy && `put here by ${suggestedBy}, not checked`,
  ].filter(Boolean).join(" · ");
}

function draw() {
  const sizes = new Map();
  for (const { id } of store.notes) sizes.set(store.placeOf(id), (sizes.get(store.placeOf(id)) ?? 0) + 1);
  drawn = Math.max(drawn, shown.indexOf(current) + DRAWN_AHEAD / 2);
  drawNotes(shown.slice(0, drawn).map((note) => ({
    id: `note-${note.id}`,
    note,
    about: about(note),
    chips: note === current ? chips() : [],
    chipsFor: chipsHeading(),
    isCurrent: note === current,
    isSelected: selected.has(note.id),
  })));

  const [typed, aimed] = [typedName(), aimedMode()];
  drawModes((typed ? matchingModes() : [UNSORTED, ...store.modes]).map((mode) => ({
    ...mode,
    id: `mode-${mode.number}`,
    key: keys.get(mode.number),
    size: sizes.get(mode.number) ?? 0,
    isShown: mode.number === source,
    isAimed: mode === aimed,
  })));

  const size = counted(sizes.get(source) ?? 0, "note");
  const notes = counted(chosen().length, "note");
  byId("title").textContent = source === null ? `${size} to sort` : `${modeOf(source).name} · ${size}`;
  byId("edit").hidden = source === null;
  if (source !== null) byId("edit").href = `${store.modesUrl}/FM-${source}`;
  byId("done").hidden = source !== null || sizes.has(null) || store.isSaving;
  byId("undo").title = store.undo?.summary ?? "";
  byId("naming-hint").textContent =
    renaming ? `Enter renames FM-${renaming.number}.`
    : aimed ? `Enter moves ${notes} to ${aimed.name}.`
    : typed ? `Enter creates this mode with ${notes}.${matchingModes().length ? " ↓ picks one below." : ""}`
    : store.modes.length ? "" : "What went wrong in the first note? Name it, and the board starts to suggest.";
  const banner = [
    ranks && "Most alike first",
    byId("filter").value && `${counted(shown.length, "note")} found`,
    selected.size && `${selected.size} selected`,
  ].filter(Boolean).join(" · ");
  byId("banner").hidden = !banner;
  byId("banner").firstElementChild.textContent = banner;
  const rewritten = Object.keys(store.rewritten).length;
  byId("rewritten").hidden = !rewritten;
  byId("rewritten").firstElementChild.textContent = `${counted(rewritten, "note")} rewritten after being sorted`;
  if (!byId("beside").hidden) drawTrace(current?.trace).catch((error) => complain(error.message));
}

async function drawTrace(id) {
  const pane = byId("beside");
  if (pane.dataset.trace === String(id)) return;
  pane.dataset.trace = id;
  pane.replaceChildren();
  if (!id) return;
  if (!traces.has(id)) traces.set(id, (await store.ask(`board/trace?id=${id}`)).html);
  if (pane.dataset.trace === String(id)) pane.innerHTML = traces.get(id); // escaped by the server
}

function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: false });
  problemAt = performance.now();
}

function clearName() {
  [byId("name").value, aim, renaming] = ["", -1, undefined];
}

function show(number) {
  source = number;
  history.replaceState(null, "", number === null ? location.pathname : `?mode=${number}`);
  [current, drawn] = [undefined, DRAWN_AHEAD];
  actions.reset();
}

function move(target, ids = chosen()) {
  if (!ids.length && !target.name) return;
  if (ids.includes(overtaken)) {
    if (target.to !== store.placeOf(overtaken)) complain(`${overtakenMessage()} It stays there.`);
    return passOvertaken();
  }
  if (target.to === source) {
    // Keeping notes where they are confirms them, and goes on to the next.
    if (source !== null) store.move(ids, source, target);
    selected.clear();
    return step(1);
  }
  store.move(ids, source, target);
  if (ranks && ids.length > 1) [ranks, current] = []; // the likes are dealt with: back to the top
  if (performance.now() - problemAt > PROBLEM_MS) byId("problem").hidden = true;
  update({ summary: "Saving…" });
  flash(target.to);
}

function passOvertaken() {
  overtaken = undefined;
  update();
}

function step(by, isSelecting) {
  if (!current) return;
  const next = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(current) + by))];
  if (isSelecting && selected.has(next.id) && next !== current) selected.delete(current.id);
  else if (isSelecting) selected.add(current.id).add(next.id);
  current = next;
  update();
}

function toggle(note) {
  if (note && !selected.delete(note.id)) selected.add(note.id);
}

function showNeighbour(by) {
  const numbers = [null, ...store.modes.map((mode) => mode.number)];
  show(numbers.at((numbers.indexOf(source) + by) % numbers.length));
}

const actions = {
  move,
  step,
  showNeighbour,
  escape() {
    byId("problem").hidden = true;
    actions.reset();
  },
  accept() {
    if (isOvertaken() && !selected.size) passOvertaken();
    else if (offered.sure !== null) move({ to: offered.sure });
    else if (source === null && current) actions.name();
  },
  name() {
    byId("name").focus();
    if (!offered.newMode || byId("name").value) return;
    byId("name").value = offered.newMode;
    byId("name").select();
    draw();
  },
  showRewritten() {
    const note = store.notes.find((each) => isRewritten(each.id));
    show(store.placeOf(note.id));
    current = note;
    update();
  },
  rename() {
    // While sorting, it is the mode that was just used whose name turns out too narrow.
    renaming = modeOf(source ?? store.lastUsed);
    if (!renaming) return;
    byId("name").value = renaming.name;
    byId("name").focus();
    byId("name").select();
    draw();
  },
  filter: () => byId("filter").focus(),
  split() {
    if (current && !offerSplit(current)) complain("That note is too short to split.");
  },
  dismiss() {
    const ids = new Set(chosen());
    if (ids.size) store.dismiss(shown.filter((note) => ids.has(note.id)));
  },
  help: () => byId("help").togglePopover(),
  select() {
    toggle(current);
    step(1);
  },
  selectAll() {
    for (const note of shown) selected.add(note.id);
    update();
  },
  reset() {
    selected.clear();
    ranks = undefined;
    byId("filter").value = "";
    update();
  },
  async alike() {
    const ids = chosen();
    if (!ids.length) return;
    const answer = await store.ask("board/alike", ids.map((id) => ["note", id])).catch((error) => complain(error.message));
    if (!answer) return;
    ranks = new Map([...new Set([...ids, ...answer.order])].map((id, rank) => [id, rank]));
    current = undefined;
    update();
  },
  trace() {
    byId("beside").hidden = !byId("beside").hidden;
    document.querySelector("[data-action=trace]").ariaPressed = !byId("beside").hidden;
    update();
  },
  async undo() {
    const before = new Set(shown.map((note) => note.id));
    byId("problem").hidden = true;
    isUndoing = true;
    await store.undoLast();
    isUndoing = false;
    current = shown.find((note) => !before.has(note.id)) ?? current;
    update();
  },
};

function onKeyInField(event) {
  const isName = event.target === byId("name");
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (isName && by) {
    if (renaming) return;
    aim = Math.max(-1, Math.min(matchingModes().length - 1, aim + by));
  } else if (event.key === "Escape" || (!isName && (by || event.key === "Enter"))) {
    if (isName) clearName();
    else if (event.key === "Escape") event.target.value = "";
    byId("notes").focus();
  } else return;
  event.preventDefault();
  update();
}

function onName(event) {
  event.preventDefault();
  const [mode, name] = [aimedMode(), typedName()];
  if (renaming) store.rename(renaming, byId("name").value);
  clearName();
  byId("notes").focus();
  if (mode || name) move(mode ? { to: mode.number } : { name });
  draw();
}

const targetOf = (node) => (node.dataset.to ? Number(node.dataset.to) : null);
const noteOf = (node) => shown.find((note) => note.id === Number(node.closest("[data-note]")?.dataset.note));

function onClick(event) {
  const { target } = event;
  const [action, to, note] = [target.closest("[data-action]"), target.closest("[data-to]"), noteOf(target)];
  if (!action && !to && !note) return;
  event.preventDefault();
  byId("notes").focus({ preventScroll: true });
  if (action) return actions[action.dataset.action]();
  if (to) {
    clearName();
    return target.closest("a") ? show(targetOf(to)) : move({ to: targetOf(to) });
  }
  if (event.shiftKey) {
    const [first, last] = [shown.indexOf(current), shown.indexOf(note)].sort((a, b) => a - b);
    for (const each of shown.slice(first, last + 1)) selected.add(each.id);
  } else if (event.ctrlKey || event.metaKey || target.matches(".tick")) toggle(note);
  current = note;
  update();
}

function start() {
  store = new Store(JSON.parse(byId("board-state").textContent), byId("board").dataset, {
    onChange: update,
    onProblem: complain,
  });
  enableKeys(actions, onKeyInField);
  document.addEventListener("click", onClick);
  byId("naming").addEventListener("submit", onName);
  byId("name").addEventListener("input", () => {
    aim = -1;
    draw();
  });
  byId("name").addEventListener("blur", () => {
    if (!renaming) return;
    clearName();
    draw();
  });
  byId("filter").addEventListener("input", () => {
    current = undefined;
    update();
  });
  byId("notes").addEventListener("scroll", ({ target }) => {
    if (drawn >= shown.length || target.scrollHeight - target.scrollTop > 2 * target.clientHeight) return;
    drawn += DRAWN_AHEAD;
    draw();
  });
  enableSplitting((...cut) => store.split(...cut));
  enableDragging({
    notesAt(node) {
      const note = noteOf(node);
      return !note ? [] : selected.has(note.id) ? [...selected] : [note.id];
    },
    drop: (row, ids) => move({ to: targetOf(row) }, ids),
    end: draw,
  });
  show(Number(new URLSearchParams(location.search).get("mode")) || null);
  if (store.undo) byId("said").textContent = `Your last change: ${store.undo.summary}`;
  byId("notes").focus();
}

if (byId("board")) start();
