// Keeps the store in sessionStorage, across a reload and a restart of the server.
const STORAGE_KEY = `ransac-viz history ${location.pathname}`; // a host may have several sites
const SAVE_DELAY_MS = 500;
const EMPTY_STATE = { points: [], settings: {} };

// Saved edits take precedence over the initial data, which stays in the list of data sets.
function loadStore() {
  const store = restoreStore() ?? new StateStore(initialState);
  let timer;
  store.addEventListener("change", () => {
    clearTimeout(timer);
    timer = setTimeout(() => saveStore(store), SAVE_DELAY_MS);
  });
  addEventListener("pagehide", () => saveStore(store));
  return store;
}

function restoreStore() {
  let saved;
  try {
    saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {} // a browser may deny storage to an embedded page
  if (!saved?.isEdited) return null;
  let previous = EMPTY_STATE;
  const states = saved.patches.map((patch) => (previous = applyPatch(previous, patch)));
  const [undoStack, redoStack] = [states.slice(0, saved.index), states.slice(saved.index + 1).reverse()];
  if (saved.isShortened) showMessage(getText("history_lost"));
  if (saved.initialDataset !== config.initial_dataset) showMessage(getText("restored"));
  return Object.assign(new StateStore(states[saved.index], { undoStack, redoStack, tool: saved.tool }), { isRestored: true });
}

// Each state is stored as a patch on the one before. If they still exceed the quota, the history is
// halved until they fit, and the next load says so.
function saveStore({ state, tool, undoStack, redoStack }) {
  const fullLength = Math.max(undoStack.length, redoStack.length);
  const isEdited = fullLength + StateStore.findChangedKeys(initialState, state).length > 0;
  for (let length = fullLength; length >= 0; length = length ? length >> 1 : -1) {
    const [earlier, later] = [undoStack, redoStack].map((stack) => stack.slice(Math.max(0, stack.length - length)));
    const patches = [...earlier, state, ...later.reverse()].map((each, index, states) => getPatch(states[index - 1] ?? EMPTY_STATE, each));
    const saved = { patches, index: earlier.length, tool, isEdited, isShortened: length < fullLength, initialDataset: config.initial_dataset };
    try {
      return sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
    } catch (error) {
      if (error.name !== "QuotaExceededError") return;
    }
  }
}

const patchCache = new WeakMap();

function getPatch(base, state) {
  if (patchCache.get(state)?.base !== base) patchCache.set(state, { base, patch: createPatch(base, state) });
  return patchCache.get(state).patch;
}
