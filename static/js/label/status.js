// The counts above the document, and the receipt below it.

import { element } from "../dom.js";
import { hueOf } from "../picker/rows.js";

const MAX_DOTS = 24;

const receipt = document.getElementById("receipt");
const dots = document.getElementById("found-dots");

const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** `finds` are the classes that the last answer made. */
export function showClasses(classes, isClosed, finds) {
  const found = counted(classes.length, "class", "classes");
  document.getElementById("found").textContent = isClosed ? found : `${found} found`;
  const dot = (known) => `dot ${hueOf(known)} ${finds.includes(known) ? "is-find" : ""}`;
  dots.replaceChildren(...classes.slice(-MAX_DOTS).map((c) => element("i", { class: dot(c) })));
}

export function showCounts({ answer_count, document_count }) {
  document.getElementById("counts").textContent = [
    counted(answer_count, "answer", "answers"),
    counted(document_count, "document", "documents"),
  ].join(" · ");
}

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
  document.getElementById("sign-in-again").hidden = true;
}

export function offerSignIn() {
  document.getElementById("sign-in-again").hidden = false;
}
