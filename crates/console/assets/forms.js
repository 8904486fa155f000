// What every page of the console gets: confirmations, menus that close, and imports that keep their file.

import { part, sendInPlace, showReturned } from "./sending.js";

const PROGRESS_EVERY_MS = 700;

/** @param {SubmitEvent} event */
function askFirst(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.dataset.confirm) return;
  event.preventDefault();
  const dialog = /** @type {HTMLDialogElement} */ (part("confirmation"));
  part("confirmation-text").textContent = form.dataset.confirm;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && form.submit();
  dialog.showModal();
}

/** @param {HTMLDetailsElement} menu */
function closeWhenLeft(menu) {
  document.addEventListener("click", (event) => {
    if (!menu.querySelector("summary")?.contains(/** @type {Node} */ (event.target))) menu.open = false;
  });
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    menu.querySelector("summary")?.focus();
  });
}

/**
 * @param {string} address
 * @param {HTMLProgressElement} bar
 */
async function showProgress(address, bar) {
  /** @type {{embedded: number, total: number} | null} */
  const progress = await fetch(address)
    .then((response) => response.json())
    .catch(() => null);
  if (progress?.total && !bar.hidden) bar.value = progress.embedded / progress.total;
}

/** @param {HTMLFormElement} form */
function importInPlace(form) {
  const outcome = part("outcome");
  const bar = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  // A preview holds only for the file and the options that it was made with.
  form.addEventListener("input", () => outcome.replaceChildren());
  sendInPlace(form, outcome, async (body) => {
    const polling = setInterval(showProgress, PROGRESS_EVERY_MS, form.dataset.progress, bar);
    bar.removeAttribute("value");
    bar.hidden = false;
    form.inert = outcome.inert = true;
    try {
      await showReturned(await fetch(form.action, { method: "POST", body }), outcome);
    } finally {
      clearInterval(polling);
      bar.hidden = true;
      form.inert = outcome.inert = false;
      outcome.focus();
    }
  });
}

// On the document, since the playground adds forms later.
document.addEventListener("submit", askFirst);
for (const form of document.forms) {
  if (form.dataset.progress) importInPlace(form);
}
for (const details of document.querySelectorAll("details")) {
  if (details.matches(".menu")) closeWhenLeft(details);
}
