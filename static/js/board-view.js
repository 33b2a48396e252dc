// Draws the board. It decides nothing: board.js says what is shown.

export const byId = (id) => document.getElementById(id);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Rows are reused, so that a redraw ends no drag and takes the focus from no button.
function fill(list, items, template, draw) {
  const old = new Map([...list.children].map((row) => [row.id, row]));
  const wanted = new Set(items.map((item) => item.id));
  for (const [id, row] of old) if (!wanted.has(id)) row.remove();
  let next = list.firstElementChild;
  for (const item of items) {
    const row = old.get(item.id) ?? Object.assign(fromTemplate(template), { id: item.id });
    draw(row, item);
    if (row === next) next = next.nextElementSibling;
    else list.insertBefore(row, next);
  }
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function drawNotes(notes) {
  fill(byId("notes"), notes, "note-row", (row, { note, about, chips, chipsFor, isCurrent, isSelected }) => {
    row.dataset.note = note.id;
    row.classList.toggle("current", isCurrent);
    row.ariaSelected = isSelected;
    setText(row.querySelector(".words"), note.text || "(No text)");
    setText(row.querySelector(".about"), about);
    const box = row.querySelector(".chips");
    box.dataset.for = chipsFor;
    const drawn = JSON.stringify(chips);
    if (box.dataset.drawn !== drawn) box.replaceChildren(...chips.map(chip));
    box.dataset.drawn = drawn;
  });
  byId("notes").setAttribute("aria-activedescendant", notes.find((each) => each.isCurrent)?.id ?? "");
}

function chip({ keys, label, to }) {
  const made = element("span", ...keys.map((key) => element("kbd", key)), label);
  Object.assign(made.dataset, to === undefined ? { action: "name" } : { to });
  return made;
}

export function drawModes(modes) {
  fill(byId("modes"), modes, "mode-row", (row, { number, name, definition, key, size, isShown, isAimed }) => {
    row.dataset.to = number ?? "";
    row.classList.toggle("shown", isShown);
    row.classList.toggle("aimed", isAimed);
    setText(row.querySelector("kbd"), key ?? "·");
    setText(row.querySelector("span"), name);
    Object.assign(row.querySelector("button"), { title: definition, ariaLabel: `Move to ${name}` });
    const link = row.querySelector("a");
    setText(link, size.toLocaleString("en"));
    link.href = number ? `?mode=${number}` : location.pathname;
    link.title = link.ariaLabel = `Show the ${counted(size, "note")} in ${name}`;
  });
}

export function flash(number) {
  const colour = getComputedStyle(document.body).getPropertyValue("--lit");
  byId(`mode-${number}`)?.animate([{ backgroundColor: colour }, {}], 600);
}
