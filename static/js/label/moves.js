// A move is what one key does to one document, as plain data: `steps` for the server, `words`
// for the receipt, and the move that takes it back. An undo has `open`, and no undo of its own.

import { answerOf } from "../picker/picker.js";

const NAMES_SPELLED_OUT = 4;
const EXCERPT_LENGTH = 120;

/** An answer in words. It has names in `classes` and `except`, and a `confidence`. */
export function wordsFor({ classes = [], except = [], confidence = 1 }) {
  // Isolated, so that a right-to-left name does not reorder those around it.
  const names = (except.length ? except : classes).map((name) => `\u2068${name}\u2069`);
  if (!names.length) return "don’t know";
  const more = names.splice(NAMES_SPELLED_OUT).length;
  const listed = more ? [...names, `${more} more`] : names;
  const said = except.length ? `not ${listed.join(", ")}` : listed.join(" or ");
  return confidence < 1 ? `${said} (${Math.round(confidence * 100)}% sure)` : said;
}

function move(offer, steps, words, undoSteps) {
  const common = {
    id: `${offer.id}:${Date.now()}`,
    documentId: offer.id,
    excerpt: offer.text.slice(0, EXCERPT_LENGTH).toWellFormed(),
  };
  const undo = {
    ...common,
    steps: undoSteps,
    words: `undo of ${words}`,
    undone: words,
    open: offer.id,
    wasSkipped: offer.wasSkipped,
  };
  return { ...common, steps, words, undo };
}

const answering = (offer, said) => ({ kind: "answer", corrects: !!offer.own_answer, ...said });

/** The steps that put the document back as it was offered. */
function restoring(offer) {
  if (offer.own_answer) return [answering(offer, offer.own_answer)];
  return [{ kind: "withdraw" }, { kind: offer.wasSkipped ? "skip" : "unskip" }];
}

const namesOf = (choices) => choices.map((choice) => choice.name);

/** With no choices, it is "don't know". */
export function oneOf(offer, choices, confidence) {
  const step = answering(offer, { ...answerOf(choices), confidence });
  const words = wordsFor({ classes: namesOf(choices), confidence });
  return move(offer, [step], words, restoring(offer));
}

export function noneOf(offer, choices, confidence) {
  const { class_ids, classes } = answerOf(choices);
  const step = answering(offer, { excepted_ids: class_ids, except: classes, confidence });
  const words = wordsFor({ except: namesOf(choices), confidence });
  return move(offer, [step], words, restoring(offer));
}

export const withdraw = (offer) =>
  move(offer, [{ kind: "withdraw" }], "answer taken back", restoring(offer));

/** Skipping a document that is already answered only moves on. */
export function skip(offer) {
  if (offer.own_answer) return move(offer, restoring(offer), "answer kept", []);
  return move(offer, [{ kind: "skip" }], "skipped", restoring(offer));
}
