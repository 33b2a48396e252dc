// A menu applies as soon as it is picked with a pointer. With keys, arrows only move through it.

const form = document.querySelector(".filters");
let byPointer = false;

form?.addEventListener("pointerdown", () => (byPointer = true));
form?.addEventListener("keydown", () => (byPointer = false));
form?.addEventListener("change", ({ target }) => {
  if (byPointer && target.matches("select")) form.requestSubmit();
});
