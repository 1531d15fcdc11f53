// @ts-check
/// <reference lib="dom" />
// Every page works without this. With it, a filter applies as soon as it is chosen.

/** @type {EventTarget | null} The list that the arrow keys are stepping through, which has not chosen yet. */
let stepping = null;

document.addEventListener("keydown", (event) => {
  stepping = event.key === "Enter" ? null : event.target;
});
document.addEventListener("pointerdown", () => {
  stepping = null;
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.matches(".applies") && target !== stepping) {
    target.form.requestSubmit();
  }
});
