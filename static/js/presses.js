// One press, one act.

const DOUBLE_TAP_MS = 350;
let lastTap = { time: -Infinity };

/** The second half of a double click or tap, which would land on the next document. */
export function isEcho(click) {
  if (click.pointerType !== "touch") return click.detail > 1;
  const earlier = lastTap;
  lastTap = { time: click.timeStamp, x: click.clientX, y: click.clientY };
  const distance = Math.hypot(lastTap.x - earlier.x, lastTap.y - earlier.y);
  return lastTap.time - earlier.time < DOUBLE_TAP_MS && distance < 20;
}

/** The key belongs to an input method. Safari ends the composition first, but keeps the code. */
export const isComposing = (key) => key.isComposing || key.keyCode === 229;

/** A click inside `area` leaves the focus where it is, so typing can go on. */
export function keepFocus(area) {
  area.addEventListener("mousedown", (event) => {
    if (event.target.closest("button, [role=option]")) event.preventDefault();
  });
}
