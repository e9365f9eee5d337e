// Applies the selected tool at the cursor. Positions are in CSS pixels within the view's element.
class ToolController {
  // Fractions of the plot's height. The spray is wide and sparse: a dense strip would form a line.
  static RADIUS_FRACTIONS = { point: 0.022, pick: 0.05, spray: 0.4, erase: 0.06 };
  static MIN_RADIUS_PIXELS = { touch: 18, mouse: 10 };
  static INITIAL_SPRAY_COUNT = 3;
  static SPRAY_INTERVAL_MS = 75;

  constructor(view, store) {
    Object.assign(this, { view, store, position: null, drag: null, isTouch: false });
  }

  get isBrush() { return this.store.tool === "spray" || this.store.tool === "erase"; }

  getRadius() {
    const [, top, , bottom] = this.view.getPlotBox();
    const minRadius = ToolController.MIN_RADIUS_PIXELS[this.isTouch ? "touch" : "mouse"];
    return Math.max(minRadius, ToolController.RADIUS_FRACTIONS[this.store.tool] * (bottom - top));
  }

  // Returns the distance of each point from the segment between the cursor and `start`.
  computeDistances(start = this.position) {
    const [cursorX, cursorY] = this.position;
    const [dx, dy] = [start[0] - cursorX, start[1] - cursorY];
    return this.view.projectPoints(this.store.state.points).map(([x, y]) => {
      const fraction = Math.min(1, Math.max(0, ((x - cursorX) * dx + (y - cursorY) * dy) / (dx * dx + dy * dy) || 0));
      return Math.hypot(x - cursorX - fraction * dx, y - cursorY - fraction * dy);
    });
  }

  // Returns the index of the nearest point within the radius, or -1.
  findNearestPoint() {
    const distances = this.computeDistances();
    const minDistance = Math.min(...distances);
    return minDistance <= this.getRadius() ? distances.indexOf(minDistance) : -1;
  }

  canDrag() {
    return this.isBrush || (this.store.tool === "point" && this.position !== null && this.findNearestPoint() >= 0);
  }

  moveCursor(position) {
    const { view, isBrush } = this;
    if (!view.response) return;
    this.position = position;
    const cursor = view.element.querySelector(".cursor");
    cursor.style.cssText = `left: ${position[0]}px; top: ${position[1]}px; --diameter: ${2 * this.getRadius()}px`;
    view.element.classList.toggle("brush", isBrush && !this.isTouch && view.containsPosition(position));
    view.element.classList.toggle("over-point", !isBrush && this.findNearestPoint() >= 0);
    this.drag?.onMove?.();
  }

  startDrag() {
    this.endDrag();
    if (!this.position || !this.view.containsPosition(this.position)) return;
    this.store.commitChanges();
    const handlers = { point: this.movePoint, spray: this.sprayPoints, erase: this.erasePoints, pick: this.pickPoint };
    this.drag = handlers[this.store.tool].call(this);
  }

  endDrag() {
    if (!this.drag) return;
    this.drag.onEnd?.();
    this.drag = null;
    this.store.commitChanges();
  }

  cancelDrag() {
    if (this.drag) this.store.discardChanges();
    this.endDrag();
  }

  previewPoints(points) { this.store.previewChanges(this.store.buildPointChanges(points)); }

  // Each handler acts at the start of a drag, and returns its optional `onMove` and `onEnd` callbacks.

  // Adds a point if there is none at the cursor.
  movePoint() {
    const { store, view } = this;
    const nearestIndex = this.findNearestPoint();
    const index = nearestIndex < 0 ? store.state.points.length : nearestIndex;
    const onMove = () => this.previewPoints(store.state.points.toSpliced(index, 1, view.unprojectPosition(this.position)));
    if (nearestIndex < 0) onMove();
    return { onMove };
  }

  sprayPoints() {
    const { store, view } = this;
    const addPoints = (count) => {
      const positions = Array.from({ length: count }, () => {
        const [radius, angle] = [this.getRadius() * Math.sqrt(Math.random()), 2 * Math.PI * Math.random()];
        return [this.position[0] + radius * Math.cos(angle), this.position[1] + radius * Math.sin(angle)];
      });
      const added = positions.filter((position) => view.containsPosition(position));
      if (added.length) this.previewPoints([...store.state.points, ...added.map((position) => view.unprojectPosition(position))]);
    };
    addPoints(ToolController.INITIAL_SPRAY_COUNT);
    const timer = setInterval(() => addPoints(1), ToolController.SPRAY_INTERVAL_MS);
    return { onEnd: () => clearInterval(timer) };
  }

  erasePoints() {
    let previousPosition = this.position; // the events of a quick drag are far apart
    const onMove = () => {
      const [distances, radius, { points }] = [this.computeDistances(previousPosition), this.getRadius(), this.store.state];
      previousPosition = this.position;
      const remaining = points.filter((_, index) => distances[index] > radius);
      if (remaining.length < points.length) this.previewPoints(remaining);
    };
    onMove();
    return { onMove };
  }

  pickPoint() {
    const [index, sampleSize, { picks }] = [this.findNearestPoint(), this.view.response.sample_size, this.store.state];
    const currentSample = picks.slice(picks.length - (picks.length % sampleSize));
    if (index >= 0 && sampleSize && !currentSample.includes(index)) this.store.previewChanges({ picks: [...picks, index] });
    return {};
  }
}
