// The review screen. The server draws each case; this sends the steps, and remembers how to undo.

import { request } from "./http.js";
import { bindKeys } from "./label/keys.js";
import { ClassPicker, answerOf } from "./picker/picker.js";
import { toast } from "./toast.js";

const box = document.getElementById("case");
const pickerRoot = document.getElementById("picker");
const picker = new ClassPicker(pickerRoot, decide);
const button = (command) => document.querySelector(`[data-command="${command}"]`);
const undoable = [];
let state = {};
let running = null;

async function show(query) {
  const before = box.firstElementChild;
  const url = `${box.dataset.url}/case?${new URLSearchParams(query)}`;
  // No settling time: a case takes keys from the moment it shows.
  await htmx.ajax("GET", url, { target: box, swap: "innerHTML settle:0ms" });
  if (box.firstElementChild === before) return; // It failed, and page.js has said why.
  const { stamp } = state;
  state = JSON.parse(box.firstElementChild.dataset.state);
  if (state.stamp !== stamp) picker.setClasses(state.classes, { isClosed: state.is_closed });
  picker.reset(state.open?.candidates);
  box.parentElement.classList.toggle("is-resting", !state.open);
  button("dismiss").disabled = !state.open?.is_flagged;
  button("undo").disabled = undoable.length === 0;
  if (matchMedia("(pointer: fine)").matches) picker.field.focus();
}

/** One at a time: a key pressed meanwhile was meant for a case that is no longer there. */
function act(work) {
  running ??= work()
    .catch((refusal) => toast(`Not saved. ${refusal.message}`))
    .finally(() => (running = null));
}

const send = (id, step) => request("POST", `${box.dataset.url}/steps`, { ...step, document_id: id });

function settle(step, stepsBack, receipt) {
  const { open, place } = state;
  act(async () => {
    await send(open.id, step);
    undoable.push({ id: open.id, place, stepsBack });
    toast(receipt);
    // A dismissed flag leaves a conflict in the queue, where it stays in view.
    await show({ place });
  });
}

function decide(choices) {
  if (!state.open) return;
  const { decision, is_flagged } = state.open;
  const stepsBack = [decision ? { ...decision, kind: "decide" } : { kind: "withdraw" }];
  stepsBack.push({ kind: is_flagged ? "restore" : "dismiss" });
  const names = choices.map((choice) => choice.name).join(" or ");
  settle({ kind: "decide", ...answerOf(choices) }, stepsBack, `Decided: ${names}`);
}

async function undo() {
  if (!undoable.length) return toast("There is nothing to undo.");
  const { id, place, stepsBack } = undoable.at(-1);
  for (const step of stepsBack) await send(id, step);
  undoable.pop();
  toast("Undone.");
  await show({ place, document: id });
}

function dismiss() {
  if (state.open?.is_flagged) settle({ kind: "dismiss" }, [{ kind: "restore" }], "Flag dismissed.");
}

function byNumber(shortcut) {
  const known = picker.classes.find((each) => each.shortcut === shortcut);
  return known && (() => picker.choose(known));
}

/** The text first, and then what people said. */
function scroll(direction) {
  const areas = [...box.querySelectorAll("[role=region]")];
  for (const area of direction > 0 ? areas : areas.reverse()) {
    const { scrollTop } = area;
    area.scrollBy({ top: direction * 0.85 * area.clientHeight });
    if (area.scrollTop !== scrollTop) return;
  }
}

bindKeys(picker.field, {
  // Undo means the last step, so it waits for one that is under way.
  undo: () => Promise.resolve(running).then(() => act(undo)),
  later: () => act(() => show({ place: state.place + 1 })),
  dismiss,
  guide: () => document.getElementById("guide").showModal(),
  number: byNumber,
  scroll,
  enter: () => false,
});
pickerRoot.querySelector("[data-group=suggested]").setAttribute("aria-label", "In play");
act(() => show({}));
