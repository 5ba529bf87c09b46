// Dialogs that arrive from the server, and secrets that are copied.

import { toast } from "./toast.js";

document.addEventListener("htmx:after:swap", () => {
  const dialog = document.querySelector("dialog[data-show]");
  dialog?.removeAttribute("data-show");
  dialog?.showModal();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.closest("[data-copy]")) return;
  const field = target.closest(".secret").querySelector("input");
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    target.textContent = "Copied";
  } catch {
    // Over plain HTTP, a page has no clipboard.
    toast("It is selected: copy it with your keyboard or menu.");
  }
});
