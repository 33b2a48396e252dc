// Dragging notes onto a mode.

import { byId } from "./board-view.js";

// `notesAt(node)` gives the ids that a drag from there takes along, for `drop(modeRow, ids)`.
export function enableDragging({ notesAt, drop, end }) {
  let dragged = [];
  const over = (event) => dragged.length && event.target.closest?.("#modes li");
  byId("notes").addEventListener("dragstart", ({ target, dataTransfer }) => {
    dragged = target.closest ? notesAt(target) : []; // selected words are dragged as a text node
    dataTransfer.setData("text/plain", target.querySelector?.(".words")?.textContent ?? "");
  });
  byId("notes").addEventListener("dragend", () => {
    dragged = [];
    end();
  });
  byId("modes").addEventListener("dragover", (event) => {
    for (const row of byId("modes").children) row.classList.toggle("aimed", row === over(event));
    if (over(event)) event.preventDefault();
  });
  byId("modes").addEventListener("drop", (event) => {
    event.preventDefault();
    if (over(event)) drop(over(event), dragged);
    dragged = [];
  });
}
