// The values are methods of Player. Presentation clickers send Page Down and Page Up, or the arrows,
// and "." or "b" to blank the screen.
const ACTIONS_BY_KEY = {
  ArrowRight: "stepForward", ArrowDown: "stepForward", PageDown: "stepForward",
  ArrowLeft: "stepBack", ArrowUp: "stepBack", PageUp: "stepBack",
  " ": "togglePlayback", k: "togglePlayback", ".": "toggleBlank", b: "toggleBlank",
  Home: "seekFirst", End: "seekLast", n: "seekNextBest", f: "toggleFullscreen", q: "toggleQuiz",
};
const END_BLANK = "endBlank"; // the action of every other key

function getKeyAction(event) {
  if (!event.key || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return undefined;
  return ACTIONS_BY_KEY[event.key.length > 1 ? event.key : event.key.toLowerCase()];
}

// Calls `handleAction(action, key)` for each player key. If that returns false, the key keeps its
// default behavior. A control that was focused with Tab consumes the keys that it needs. One that was
// clicked consumes none, so that a presentation clicker still works, unless it is a field to type in.
function addKeyListener(handleAction) {
  const CONTROL_SELECTOR = "a, button, summary, select, input";
  const FIELD_SELECTOR = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])";
  let isFocusFromPointer = false;
  let isPointerActive = false;
  addEventListener("pointerdown", () => (isFocusFromPointer = isPointerActive = true), true);
  addEventListener("click", () => setTimeout(() => (isPointerActive = false)), true);
  addEventListener("focusin", ({ target, relatedTarget }) => {
    // The Play and Pause buttons transfer the focus to each other.
    if (!(target.dataset.action && relatedTarget?.dataset.action)) isFocusFromPointer = isPointerActive;
  });

  const consumesKey = (control, key) => {
    if (key.startsWith("Page")) return false;
    if (control.matches(FIELD_SELECTOR)) return true;
    if (isFocusFromPointer || !control.matches(CONTROL_SELECTOR) || control.matches(".scrubber input")) return false;
    return key === " " || control.matches("select, input:not([type=checkbox])");
  };
  addEventListener("keydown", (event) => {
    isPointerActive = false;
    if (event.key === "Tab") isFocusFromPointer = false;
    const [action, control] = [getKeyAction(event), event.target];
    if (!action || consumesKey(control, event.key)) return void handleAction(END_BLANK, event.key);
    if (isFocusFromPointer && control.matches(CONTROL_SELECTOR)) control.blur();
    if (handleAction(action, event.key) !== false) event.preventDefault();
  });
}
