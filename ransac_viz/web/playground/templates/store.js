const initialState = config.datasets[config.initial_dataset];

function formatRequestBody({ points, columns, x_is_date, settings, ranges, picks }) {
  return JSON.stringify({ points, columns, x_is_date, settings, ranges, picks });
}

// The points, settings and picks, with their undo history. A state is immutable.
class StateStore extends EventTarget {
  static MAX_HISTORY_LENGTH = 200;

  constructor(state, { undoStack = [], redoStack = [], tool = "point" } = {}) {
    super();
    Object.assign(this, { state, committedState: state, undoStack, redoStack, tool });
  }

  // The picks are kept under every tool, but sent only under the pick tool.
  get requestBody() { return formatRequestBody({ ...this.state, picks: this.tool === "pick" ? this.state.picks : null }); }

  get canPick() { return this.state.points.length > 1; }

  // Adds one entry to the history.
  applyChanges(changes) {
    this.commitChanges();
    this.previewChanges(changes);
    this.commitChanges();
  }

  // For a drag, which ends with `commitChanges` or `discardChanges`.
  previewChanges(changes) {
    this.state = { ...this.state, ...changes };
    this.notifyChange();
  }

  // A state equal to the committed one adds no entry.
  commitChanges() {
    if (StateStore.findChangedKeys(this.committedState, this.state).length) {
      this.undoStack = [...this.undoStack, this.committedState].slice(-StateStore.MAX_HISTORY_LENGTH);
      this.redoStack = [];
      this.dispatchEvent(new Event("commit"));
    }
    this.committedState = this.state;
  }

  discardChanges() { this.previewChanges(this.committedState); }
  undo() { this.restoreState("undoStack", "redoStack"); }
  redo() { this.restoreState("redoStack", "undoStack"); }

  restoreState(sourceStack, targetStack) {
    this.commitChanges();
    if (!this[sourceStack].length) return;
    this[targetStack].push(this.state);
    const restored = this[sourceStack].pop();
    // A change of the picks is visible only under the pick tool.
    if (StateStore.findChangedKeys(this.state, restored).join() === "picks") this.tool = "pick";
    this.state = this.committedState = restored;
    this.notifyChange();
  }

  // Ignores `ranges`, which come from the first picture and are not an edit.
  static findChangedKeys(previous, next) {
    return Object.keys(next).filter((key) => key !== "ranges" && !isEqual(previous[key], next[key]));
  }

  initializeRanges(ranges) {
    if (!this.state.ranges) this.state = { ...this.state, ranges };
  }

  selectTool(tool) {
    const changesPicture = (tool === "pick") !== (this.tool === "pick");
    this.tool = tool;
    if (changesPicture) this.notifyChange();
  }

  buildPointChanges(points) {
    const picks = points.length < this.state.points.length ? [] : this.state.picks; // a removal shifts the indices
    return { points, picks, dataset: "" };
  }

  buildSettingChanges(settings) {
    // Another sample size would group the picks into different samples.
    const picks = "model" in settings || "min_samples" in settings ? [] : this.state.picks;
    return { settings: { ...this.state.settings, ...settings }, picks };
  }

  notifyChange() {
    if (this.tool === "pick" && !this.canPick) this.tool = "point";
    this.dispatchEvent(new Event("change"));
  }
}
