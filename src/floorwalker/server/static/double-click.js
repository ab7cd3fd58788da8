// A click often changes what is under the pointer, so the second half of a double-click must do nothing.

const MAX_INTERVAL_MS = 350;
const MAX_DISTANCE_PX = 24;

/** After a click on a button or link in `root`, cancels a repeat of it, which may land anywhere on the page. */
export function suppressDoubleClicks(root) {
  let previous = null;
  // Browsers count the clicks of a mouse in `detail`, but not all of them count taps. A key press has 0.
  const isRepeat = ({ detail, timeStamp, clientX, clientY }) =>
    previous &&
    detail > 0 &&
    (detail > 1 || timeStamp - previous.timeStamp < MAX_INTERVAL_MS) &&
    Math.hypot(clientX - previous.clientX, clientY - previous.clientY) < MAX_DISTANCE_PX;

  function handleEvent(event) {
    if (event.button) return;
    if (isRepeat(event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.type === "click") {
      const path = event.composedPath();
      previous = event.detail && path.includes(root) && path.some((node) => node.matches?.("a, button")) ? event : null;
    }
  }
  for (const type of ["mousedown", "click"]) addEventListener(type, handleEvent, { capture: true });
}
