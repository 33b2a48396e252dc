// Sends files as soon as they are dropped or chosen.

const form = document.querySelector("[data-drop]");
const input = form.querySelector("input[type=file]");
const status = form.querySelector("[data-status]");
const invitation = status.textContent;

for (const name of ["dragenter", "dragleave", "drop"]) {
  input.addEventListener(name, () => form.classList.toggle("over", name === "dragenter"));
}

input.addEventListener("change", () => {
  if (!input.files.length) return;
  status.textContent = `Uploading ${input.files.length > 1 ? `${input.files.length} files` : input.files[0].name}…`;
  form.submit();
});

// After Back, the browser shows the page as it was left.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  form.reset();
  status.textContent = invitation;
});
