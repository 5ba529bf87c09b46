// The line under the document, which says what became of the last key.

import { element } from "../dom.js";

const receipt = document.getElementById("receipt");
const signIn = document.getElementById("sign-in-again");

/** `tone` is "saved", "find", "plain", "refused" or "unsaved". */
export function showReceipt(tone, title, words = "", aside = "") {
  receipt.dataset.tone = tone;
  receipt.closest(".desk").classList.toggle("is-unsaved", tone === "unsaved");
  receipt.firstElementChild.replaceChildren(
    element("b", {}, title),
    " ",
    element("span", {}, words),
    " ",
    element("bdi", { class: "receipt-aside" }, aside),
  );
  receipt.querySelector("button").hidden = tone !== "unsaved";
  signIn.hidden = true;
}

export function offerSignIn() {
  signIn.hidden = false;
}
