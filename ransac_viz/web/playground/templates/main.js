// Creates the components, and binds the controls beside the picture.
applyAppearance();
const store = transport.hasOwnUrl ? loadStore() : new StateStore(config.state ?? initialState);
const view = new PictureView(findElement("#app"), store);
const tools = new ToolController(view, store);
addPointerListeners(view.element, tools);
addCursorKeyListeners(view.element, tools, view);
addKeyListener((action, key) => {
  if (findElement("dialog[open]")) return false;
  if (key.startsWith("Page")) applyTypedValue(); // a field keeps the other keys
  view.player.runAction(action);
});

// From the state to the controls

// The threshold slider is logarithmic, from a thousandth of this span to all of it.
const getYSpan = () => store.state.ranges[1][1] - store.state.ranges[1][0];
const roundThreshold = (value) => Number(value.toPrecision(2));
const convertSliderValue = (value) => roundThreshold(getYSpan() * 10 ** value);

let typingField = null; // a number field whose text has yet to be applied

function updateControls() {
  const { settings, dataset, points, picks, notes } = store.state;
  const minSamples = config.min_samples[settings.model];
  const values = { ...settings, min_samples: settings.min_samples ?? minSamples };
  for (const control of findElements("#panel [name]")) {
    if (control !== typingField) control.value = values[control.name] ?? "";
  }
  findElement("[name=min_samples]").min = minSamples ?? 1;
  findElement("#notes").textContent = notes.join("\n");
  findElement("#dataset").value = dataset;
  if (!findElement("#dataset").value) findElement("#dataset").selectedIndex = 0;
  findElement("#auto").checked = typeof settings.residual_threshold !== "number";
  for (const control of findElements("#auto, #threshold, [name=instances]")) {
    control.disabled = !config.takes_threshold[settings.score];
  }

  for (const button of findElements("[data-tool]")) button.setAttribute("aria-pressed", button.dataset.tool === store.tool);
  findElement("[data-tool=pick]").disabled = !store.canPick;
  findElement("#undo").disabled = !store.undoStack.length;
  findElement("#redo").disabled = !store.redoStack.length;
  Object.assign(findElement("#clear"), { hidden: store.tool === "pick", disabled: !points.length });
  Object.assign(findElement("#clear-picks"), { hidden: store.tool !== "pick", disabled: !picks.length });
}

function updateResults() {
  const { threshold, command, run_error: runError } = view.response;
  if (threshold) {
    const [slider, text] = [findElement("#threshold"), `±${Number(threshold.toPrecision(3))}`];
    findElement("#threshold-value").value = text;
    slider.setAttribute("aria-valuetext", text);
    // Assigning an equivalent value would undo a slider step that the rounding absorbed.
    if (convertSliderValue(slider.value) !== threshold) slider.value = Math.log10(threshold / getYSpan());
  }
  // One span for each argument, so that no line breaks within an option.
  const spans = command.split(/(?<= )/).map((textContent) => Object.assign(document.createElement("span"), { textContent }));
  findElement("#command").replaceChildren(...spans);
  findElement("#command").hidden = findElement("#save-command").hidden = !command;
  showMessage(runError, "#run-error");
  loadFont(store);
}

store.addEventListener("change", () => {
  showMessage("");
  updateControls();
});
store.addEventListener("commit", updateControls);
view.addEventListener("render", updateResults);
updateControls();

// Settings

const applySettings = (settings) => store.applyChanges(store.buildSettingChanges(settings));

function applyControl(control) {
  const { name, value } = control;
  typingField = null;
  if (!control.checkValidity()) {
    showMessage(`${control.labels[0].textContent.trim()}: ${control.validationMessage}`);
    return updateControls();
  }
  if (value === "") return applySettings({ [name]: name === "min_samples" ? null : initialState.settings[name] });
  const settings = { [name]: isNaN(value) ? value : Number(value) };
  if (settings[name] === store.state.settings[name]) return;
  applySettings(name === "model" ? { ...settings, min_samples: null } : settings);
}

function applyTypedValue() {
  if (typingField) applyControl(typingField);
}

const TYPING_DELAY_MS = 800;
let typingTimer;
addListener("#panel", "submit", (event) => event.preventDefault());
addListener("#panel [name]", "change", ({ target }) => applyControl(target));
addListener("#panel [type=number]", "input", ({ target }) => {
  typingField = target;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => target.value && target.validity.valid && applyTypedValue(), TYPING_DELAY_MS);
});
addListener("#panel [type=number]", "blur", applyTypedValue);
addListener("#panel [type=number]", "keydown", ({ key, target }) => key === "Enter" && target.blur());
addListener("#reseed", "click", () => applySettings({ seed: (store.state.settings.seed ?? 0) + 1 }));
addListener("#auto", "change", ({ target }) => {
  applySettings({ residual_threshold: target.checked ? "auto" : roundThreshold(view.response.threshold ?? getYSpan() / 20) });
});

guardSliderFromScroll(findElement("#threshold"));
let sliderDragStart = null; // the slider's value and the exact threshold
addListener("#threshold", "pointerdown", ({ target }) => {
  store.commitChanges();
  sliderDragStart = { value: target.value, threshold: store.state.settings.residual_threshold };
});
addListener("#threshold", "input", ({ target: { value } }) => {
  if (!store.state.ranges) return;
  const threshold = value === sliderDragStart?.value ? sliderDragStart.threshold : convertSliderValue(value);
  store.previewChanges(store.buildSettingChanges({ residual_threshold: threshold }));
});
for (const type of ["change", "pointerup"]) {
  addListener("#threshold", type, () => {
    sliderDragStart = null;
    store.commitChanges();
  });
}

// Tools and history

addListener("[data-tool]", "click", ({ target }) => {
  store.selectTool(target.dataset.tool);
  updateControls();
});
addListener("#undo", "click", () => store.undo());
addListener("#redo", "click", () => store.redo());
addListener("#clear", "click", () => store.applyChanges(store.buildPointChanges([])));
addListener("#clear-picks", "click", () => store.applyChanges({ picks: [] }));
document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  if (event.target.matches("[type=number]")) event.target.blur(); // commits the typed value first
  tools.endDrag();
  if (key === "y" || event.shiftKey) store.redo();
  else store.undo();
});

// Import and export

addListener("#dataset", "change", ({ target }) => store.applyChanges(config.datasets[target.value]));
if (findElement("#file")) addFileListeners(new TableLoader(store));

addListener("[data-download]", "click", async ({ target }) => {
  target.disabled = true;
  try {
    saveFile(await (await sendRequest(target.dataset.download, {}, store.requestBody)).blob(), target.dataset.name);
  } catch (error) {
    showMessage(error.message);
  }
  target.disabled = false;
});
addListener("#save-command", "click", () => saveFile(new Blob([`${view.response.command}\n`]), "command.txt"));

// Notices and render options

addListener(".message button", "click", ({ target }) => (target.parentElement.hidden = true));
addListener("[data-render-option]", "change", ({ target }) => {
  renderOptions[target.dataset.renderOption] = target.value;
  const search = new URLSearchParams(selectChanges(config.render_options, renderOptions));
  if (transport.hasOwnUrl) history.replaceState(history.state, "", Object.assign(new URL(location), { search }));
  applyAppearance();
  view.reloadSteps();
});

transport.start?.(store, view);
