// Queues the actions that arrive while its steps are stale, and applies them to the new ones.
class QueuingPlayer extends Player {
  queuedActions = null;

  runAction(action) {
    const needsSteps = ![END_BLANK, "toggleBlank", "toggleFullscreen"].includes(action);
    if (!this.queuedActions || !needsSteps) return super.runAction(action);
    this.queuedActions.push(action);
    this.dispatchEvent(new Event("queue"));
  }

  invalidateSteps() {
    this.pause();
    this.queuedActions ??= [];
  }

  runQueuedActions() {
    const actions = this.queuedActions ?? [];
    this.queuedActions = null;
    for (const action of actions) this.runAction(action);
  }
}

// Displays the picture that the handler composes for the state. At most one request is in flight, and
// the next one has the newest state, so a late response never replaces a newer picture.
// An edit gets a preview of the result. The steps follow once edits pause, or the player needs them.
class PictureView extends EventTarget {
  static LAST_STEP = -1;
  static PREVIEW_MS = 350;
  static ARROW_INSET_PIXELS = 6; // of the arrow that marks a point outside the plot
  static REQUEST_SIDE = 1200; // the handler lays a picture out by its shape alone

  constructor(root, store) {
    super();
    const element = root.querySelector(".screen");
    Object.assign(this, { store, element, renderer: new CanvasRenderer(element.querySelector("canvas")), pictureIndex: null });
    this.player = new QueuingPlayer(root, (index) => {
      if (this.pendingQuery || index === this.pictureIndex) return;
      this.pictureIndex = index;
      this.scheduleRender();
    });
    this.player.addEventListener("pastend", () => this.player.seekFirst());
    this.player.addEventListener("queue", () => this.endPreview());
    this.player.scrubber.addEventListener("input", () => this.pendingQuery && this.sendQuery({ step: this.player.index }));
    store.addEventListener("change", () => this.sendQuery({ step: PictureView.LAST_STEP, preview: true }));
    this.reloadSteps();
    new ResizeObserver(() => this.scheduleRender()).observe(element);
  }

  // The player's steps are stale while `pendingQuery` is set.
  sendQuery(query) {
    clearTimeout(this.previewTimer);
    this.pendingQuery = query;
    this.player.invalidateSteps();
    this.scheduleRender();
  }

  // Keeps the position, and whether it is playing.
  reloadSteps() {
    const { steps, index, isAtEnd, isPlaying } = this.player;
    this.sendQuery({ step: this.pendingQuery?.step ?? (isAtEnd || !steps.length ? PictureView.LAST_STEP : index) });
    if (isPlaying) this.player.runAction("play");
  }

  endPreview() {
    if (this.pendingQuery?.preview) this.reloadSteps();
  }

  // This request only fills the handler's cache. It is outside the queue, so that it delays no edit.
  prepareSteps() {
    const { pendingQuery } = this;
    const sendIfCurrent = async () => {
      if (pendingQuery !== this.pendingQuery) return;
      await exchangeRequest("picture", { size: this.computePictureSize(), prepare: true }, this.store.requestBody);
      if (pendingQuery === this.pendingQuery) this.endPreview();
    };
    this.preparation = Promise.resolve(this.preparation).then(sendIfCurrent); // one at a time
  }

  // Returns "WxH", in the shape of the element unless that is extreme.
  computePictureSize() {
    const box = this.element.getBoundingClientRect();
    const sides = [Math.min(box.width, 3 * box.height) || 1, Math.min(box.height, 2.5 * box.width) || 1];
    return sides.map((side) => Math.round((side * PictureView.REQUEST_SIDE) / Math.max(...sides))).join("x");
  }

  async scheduleRender() {
    this.isStale = true;
    if (this.isBusy) return;
    this.isBusy = this.element.ariaBusy = true;
    while (this.isStale) {
      this.isStale = false;
      await this.fetchPicture().catch((error) => showMessage(error.message, "#run-error"));
    }
    this.isBusy = false;
    this.element.ariaBusy = Boolean(this.response?.is_preview);
  }

  // Estimating a threshold takes longer than the run, so the preview of a point edit keeps the last one.
  buildRequestBody({ preview }) {
    const { store, estimate } = this;
    const { settings } = store.state;
    if (!(preview && store.tool !== "pick" && estimate?.threshold && estimate.settings === settings)) return store.requestBody;
    return formatRequestBody({ ...store.state, picks: null, settings: { ...settings, residual_threshold: estimate.threshold } });
  }

  async fetchPicture() {
    const { pendingQuery, store } = this;
    const query = { size: this.computePictureSize(), ...(pendingQuery ?? { picture: this.pictureIndex }) };
    const { state } = store;
    const response = await (await sendRequest("picture", query, this.buildRequestBody(query))).json();
    // A precomputed response has every step but no transition, for which the next step stands in.
    const pictureIndex = pendingQuery ? response.steps[response.step].picture : query.picture;
    await this.renderer.drawPicture(response.picture_set, response.picture_indices.findIndex((index) => index >= pictureIndex));
    this.response = { ...this.response, ...response };
    if (!pendingQuery || pendingQuery !== this.pendingQuery) return;

    store.initializeRanges(response.ranges);
    this.dispatchEvent(new Event("render"));
    if (response.is_preview) {
      clearTimeout(this.previewTimer);
      this.previewTimer = setTimeout(() => this.prepareSteps(), this.player.queuedActions.length ? 0 : PictureView.PREVIEW_MS);
      return;
    }
    Object.assign(this, { pendingQuery: null, pictureIndex, estimate: { settings: state.settings, threshold: response.threshold } });
    this.player.loadSteps(response.steps, response.step);
    this.player.runQueuedActions();
  }

  // Returns [left, top, right, bottom] within the element.
  getPlotBox() {
    const { width, height } = this.element.getBoundingClientRect();
    const { scale, left, top } = CanvasRenderer.fitSize(this.response.picture_set.size, width, height);
    return this.response.plot.box.map((edge, index) => (index % 2 ? top : left) + scale * edge);
  }

  getPlotCenter() {
    const [left, top, right, bottom] = this.getPlotBox();
    return [(left + right) / 2, (top + bottom) / 2];
  }

  projectPoints(points) {
    const [left, top, right, bottom] = this.getPlotBox();
    const { x: [x0, x1], y: [y0, y1] } = this.response.plot;
    const inset = PictureView.ARROW_INSET_PIXELS;
    const clampValue = (value, low, high) => (value < low ? low + inset : value > high ? high - inset : value);
    return points.map(([x, y]) => [
      clampValue(left + ((x - x0) / (x1 - x0)) * (right - left), left, right),
      clampValue(bottom - ((y - y0) / (y1 - y0)) * (bottom - top), top, bottom),
    ]);
  }

  unprojectPosition([x, y]) {
    const [left, top, right, bottom] = this.getPlotBox();
    const interpolateRange = ([low, high], fraction) => {
      const resolution = 10 ** Math.floor(Math.log10((high - low) / 1000)); // finer than a pixel
      const value = low + Math.min(1, Math.max(0, fraction)) * (high - low);
      return Number((Math.round(value / resolution) * resolution).toPrecision(15));
    };
    const { plot } = this.response;
    return [interpolateRange(plot.x, (x - left) / (right - left)), interpolateRange(plot.y, (bottom - y) / (bottom - top))];
  }

  containsPosition([x, y]) {
    const [left, top, right, bottom] = this.response ? this.getPlotBox() : [];
    return x >= left && x <= right && y >= top && y <= bottom;
  }
}
