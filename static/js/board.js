// The board: one key sends the current note, or the selected ones, to a failure mode.

import { enableDragging } from "./board-drag.js";
import { assignKeys, enableKeys, keys } from "./board-keys.js";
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
let offered = []; // the modes on its chips
let offeredAt = { ids: "", time: 0 };
let ranks; // set by "more like this"
let drawn = DRAWN_AHEAD;
let renaming; // the mode whose name is in the name field
let problemAt = 0;
let aim = -1; // which of the modes that match a typed name Enter would take

const modeOf = (number) => store.modes.find((mode) => mode.number === number);
const typedName = () => (renaming ? "" : byId("name").value.trim().replace(/\s+/g, " "));
const chosen = () => (selected.size ? [...selected] : current ? [current.id] : []);
const has = (text, typed) => typed.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

function matchingModes() {
  return store.modes.filter((mode) => has(`FM-${mode.number} ${mode.name}`, typedName()));
}

function aimedMode() {
  const typed = typedName().toLowerCase();
  const isNamed = (mode) => [mode.name.toLowerCase(), `fm-${mode.number}`].includes(typed);
  return matchingModes()[aim] ?? store.modes.find(isNamed);
}

function update({ isPoll = false, summary } = {}) {
  if (source !== null && !modeOf(source)) return show(null); // merged or discarded meanwhile
  assignKeys(store.modes);
  const before = shown;
  const filter = byId("filter").value;
  shown = store.notes.filter((note) => store.placeOf(note.id) === source && has(note.text, filter));
  if (ranks) shown.sort((a, b) => (ranks.get(a.id) ?? ranks.size) - (ranks.get(b.id) ?? ranks.size));
  const visible = new Map(shown.map((note) => [note.id, note]));
  for (const id of selected) if (!visible.has(id)) selected.delete(id);
  const next = current && before.slice(before.indexOf(current)).find((note) => visible.has(note.id));
  current = next ? visible.get(next.id) : shown[0];

  const ids = `${source} ${chosen()}`;
  if (ids !== offeredAt.ids) offeredAt = { ids, time: performance.now() };
  offered = offered.filter(modeOf);
  if (!offered.length || performance.now() - offeredAt.time < READ_MS) offered = likeliestFor(chosen());
  if (summary !== undefined) byId("said").textContent = summary;
  draw();
  if (!isPoll) byId(`note-${current?.id}`)?.scrollIntoView({ block: "nearest" });
}

function likeliestFor(ids) {
  if (source !== null) return ids.some((id) => store.suggestedBy[id]) ? [source] : [];
  const votes = new Map();
  for (const id of ids) {
    store.likeliest[id]?.forEach((number, rank) => votes.set(number, (votes.get(number) ?? 0) + 3 ** -rank));
  }
  return [...votes.keys()].filter(modeOf).sort((a, b) => votes.get(b) - votes.get(a)).slice(0, 3);
}

function chips() {
  const modes = offered.map((to, rank) => ({
    to,
    keys: [rank === 0 && "Enter", keys.get(to)].filter(Boolean),
    label: to === source ? "Keep it here" : modeOf(to).name,
  }));
  return [...modes, { keys: modes.length || source !== null ? ["n"] : ["Enter"], label: "New mode…" }];
}

function about(note) {
  const likeliest = note !== current && source === null && modeOf(store.likeliest[note.id]?.[0]);
  const suggestedBy = source !== null && store.suggestedBy[note.id];
  return [
    note.quote && `“${note.quote}”`,
    note.trace_name,
    note.by_model ? `${note.author} (model)` : note.author,
    likeliest && `likeliest: ${likeliest.name}`,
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
    chipsFor: selected.size ? `The ${selected.size} selected:` : "",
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
    if (offered.length) move({ to: offered[0] });
    else if (source === null && current) actions.name();
  },
  name: () => byId("name").focus(),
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
    await store.undoLast();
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
  enableDragging({
    notesAt(node) {
      const note = noteOf(node);
      return !note ? [] : selected.has(note.id) ? [...selected] : [note.id];
    },
    drop: (row, ids) => move({ to: targetOf(row) }, ids),
    end: draw,
  });
  show(Number(new URLSearchParams(location.search).get("mode")) || null);
  byId("notes").focus();
}

if (byId("board")) start();
