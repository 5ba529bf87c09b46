// What the screen keeps across a reload, for one person in one project.

const UNDO_DEPTH = 500;

export class Memory {
  #unsavedKey;
  #undoKey;
  #undos;

  constructor(owner) {
    this.#unsavedKey = `firsthit:unsaved:${owner}`;
    this.#undoKey = `firsthit:undo:${owner}`;
    this.#undos = JSON.parse(sessionStorage.getItem(this.#undoKey)) ?? [];
    addEventListener("pagehide", () => {
      sessionStorage.setItem(this.#undoKey, JSON.stringify(this.#undos.slice(-UNDO_DEPTH)));
    });
  }

  /** Moves that the server has not confirmed. They outlast the tab and the sign-in. */
  get unsaved() {
    return JSON.parse(localStorage.getItem(this.#unsavedKey)) ?? [];
  }

  /** With no `move`, the document has nothing unsaved. Other tabs' documents are left alone. */
  setUnsaved(documentId, move) {
    const others = this.unsaved.filter((other) => other.documentId !== documentId);
    localStorage.setItem(this.#unsavedKey, JSON.stringify(move ? [...others, move] : others));
  }

  get lastUndo() {
    return this.#undos.at(-1);
  }

  /** The server has confirmed `move`. */
  confirm(move) {
    this.setUnsaved(move.documentId);
    if (move.undo) this.#undos.push(move.undo);
    else this.dropUndo(move);
  }

  dropUndo(move) {
    if (move.id === this.lastUndo?.id) this.#undos.pop();
  }
}
