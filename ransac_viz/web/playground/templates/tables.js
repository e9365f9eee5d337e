// Uploads a table, and selects its sheet, encoding and columns. The selection is `table` in the
// state, so that undo restores it with the points. A selection that gave no points is `pendingTable`,
// and changes no state.
class TableLoader {
  constructor(store) {
    Object.assign(this, { store, contentsById: new Map(), loadedPoints: new WeakMap(), pendingTable: null });
    store.addEventListener("change", () => this.setPendingTable(null));
    addListener("#sheet", "change", ({ target }) => this.reloadTable({ sheet: target.value, x: "", y: "" }));
    addListener("#encoding", "change", ({ target }) => this.reloadTable({ encoding: target.value }, { keepsEdits: true }));
    addListener("#apply-columns", "click", () => this.reloadTable({ x: findElement("#x").value, y: findElement("#y").value }));
    this.updateControls();
  }

  async openFile(file) {
    if (!file) return;
    if (file.size > config.limits.bytes) return showMessage(config.too_large_message);
    // A copy, because a File becomes unreadable when it is modified on disk.
    const id = crypto.getRandomValues(new Uint32Array(2)).join();
    this.contentsById.set(id, await file.arrayBuffer());
    await this.loadTable({ id, name: file.name, sheet: "", encoding: "", x: "", y: "" });
    findElement("#table").scrollIntoView({ block: "nearest" });
  }

  reloadTable(selection, options) {
    return this.loadTable({ ...this.displayedTable, ...selection }, options);
  }

  async loadTable({ id, name, sheet, encoding, x, y }, { keepsEdits = false } = {}) {
    const query = { id, name, sheet, encoding, x, y };
    const request = (this.latestRequest = sendRequest("table", query, this.contentsById.get(id)));
    try {
      const loaded = await (await request).json();
      if (request !== this.latestRequest) return;
      const [{ state }, table] = [this.store, { ...query, ...loaded.table }];
      this.loadedPoints.set(table, loaded.points);
      this.store.applyChanges({ ...loaded, table, ...(state.table?.id === id && this.selectKeptState(loaded, keepsEdits)) });
    } catch (error) {
      if (request !== this.latestRequest) return;
      this.setPendingTable(error.details?.table ? { ...query, ...error.details.table } : null);
      showMessage(error.message);
    }
  }

  // Returns what stays when the current file is read again. For other columns, that is the settings
  // without the threshold, which is in the units of the previous column.
  selectKeptState(loaded, keepsEdits) {
    const { settings, points, ranges, picks, table } = this.store.state;
    if (!keepsEdits) return { settings: { ...settings, residual_threshold: null } };
    const previousPoints = this.loadedPoints.get(table);
    if (isEqual(previousPoints, loaded.points)) return { settings, points, ranges, picks };
    const [previousKeys, editedKeys] = [previousPoints, points].map((each) => new Set(each.map(String)));
    const isErased = (point) => previousKeys.has(String(point)) && !editedKeys.has(String(point));
    const addedPoints = points.filter((point) => !previousKeys.has(String(point)));
    return { settings, points: [...loaded.points.filter((point) => !isErased(point)), ...addedPoints] };
  }

  setPendingTable(table) {
    this.pendingTable = table;
    this.updateControls();
  }

  updateControls() {
    const table = this.pendingTable ?? this.store.state.table;
    findElement("#table").hidden = !this.contentsById.has(table?.id);
    if (table === this.displayedTable || !table) return;
    this.displayedTable = table;

    const { name, sheets = [], columns = [] } = table;
    findElement("#table-name").textContent = name;
    findElement("#sheets").hidden = sheets.length < 2;
    // With the empty option, the reader selects the first sheet that has a table.
    findElement("#sheet").replaceChildren(...["", ...sheets].map((title) => new Option(title, title)));
    findElement("#sheet").value = table.sheet;
    findElement("#encodings").hidden = sheets.length > 0;
    findElement("#encoding").value = table.encoding;
    findElement("#columns").hidden = columns.length < 2;
    ["x", "y"].forEach((axis, index) => {
      findElement(`#${axis}`).replaceChildren(...columns.map(({ label, key }) => new Option(label, key)));
      findElement(`#${axis}`).value = table[axis] || columns[index]?.key;
    });
  }
}

function addFileListeners(tableLoader) {
  addListener("#open", "click", () => findElement("#file").click());
  addListener("#file", "change", async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    await tableLoader.openFile(file);
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      findElement("#app").classList.toggle("dragover", type === "dragover");
      if (type === "drop") tableLoader.openFile(event.dataTransfer.files[0]);
    });
  }
}
