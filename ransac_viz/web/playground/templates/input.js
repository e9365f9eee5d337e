// Translates mouse, touch and keyboard events into calls of the ToolController.
const LONG_PRESS_MS = 250; // a touch that is stationary this long is not a scroll
const TOUCH_SLOP_PIXELS = 10; // the movement that still counts as stationary
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function addPointerListeners(element, tools) {
  const getPosition = (event) => {
    const { left, top } = element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  // A touch may start a scroll or a pinch, so it is pending until it is a tap, a long press or a drag.
  let pendingTouch = null;
  let isLongPress = false;
  const resolveTouch = (startsDrag) => {
    if (!pendingTouch) return;
    clearTimeout(pendingTouch.timer);
    pendingTouch = null;
    if (startsDrag) tools.startDrag();
  };
  const handleLongPress = () => {
    isLongPress = true;
    resolveTouch(true);
  };
  const cancelGesture = () => {
    resolveTouch(false);
    tools.cancelDrag();
  };

  addEventListener("pointerdown", (event) => event.isPrimary || cancelGesture());
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    element.setPointerCapture(event.pointerId);
    tools.isTouch = event.pointerType === "touch";
    tools.moveCursor(getPosition(event));
    isLongPress = false;
    if (tools.isTouch) pendingTouch = { start: getPosition(event), timer: setTimeout(handleLongPress, LONG_PRESS_MS) };
    else tools.startDrag();
  });
  element.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    const [x, y] = getPosition(event);
    const distance = pendingTouch ? Math.hypot(x - pendingTouch.start[0], y - pendingTouch.start[1]) : 0;
    if (distance > TOUCH_SLOP_PIXELS) resolveTouch(tools.canDrag());
    if (!pendingTouch) tools.moveCursor([x, y]);
  });
  element.addEventListener("pointerup", () => {
    resolveTouch(true);
    tools.endDrag();
  });
  element.addEventListener("pointercancel", cancelGesture); // the browser has started a scroll
  element.addEventListener("touchmove", (event) => isLongPress && tools.drag && event.preventDefault(), { passive: false });
  element.addEventListener("contextmenu", (event) => tools.drag && event.preventDefault());
  // A click clears the focus, so that the arrow keys still control the player.
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    document.activeElement.blur();
  });
}

function addCursorKeyListeners(element, tools, view) {
  element.addEventListener("focus", () => view.response && tools.moveCursor(view.getPlotCenter()));
  element.addEventListener("blur", () => tools.endDrag());
  element.addEventListener("keydown", (event) => {
    const direction = ARROW_DIRECTIONS[event.key];
    if (!view.response || (!direction && event.key !== "Enter")) return;
    event.preventDefault();
    tools.position ??= view.getPlotCenter();
    if (direction) {
      const position = tools.position.map((value, axis) => value + direction[axis] * (event.shiftKey ? 40 : 8));
      if (view.containsPosition(position)) tools.moveCursor(position);
    } else if (tools.drag) {
      tools.endDrag();
    } else {
      const isOnPoint = !tools.isBrush && tools.canDrag();
      tools.startDrag();
      if (!isOnPoint) tools.endDrag();
    }
  });
}
