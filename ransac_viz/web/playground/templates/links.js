// A link's fragment is "#s=" and deflated JSON in base64url: a data set's name, and a patch on it.
const FRAGMENT_PREFIX = "#s=";
const MAX_LINK_BYTES = 500_000; // of the JSON; the longest valid state has about half as many
const LINK_DELAY_MS = 400;

// Takes the one of `bases` that gives the shortest link, so that a QR code stays coarse.
async function encodeFragment({ state, tool }, bases = Object.values(config.datasets)) {
  const { notes, table, dataset, ...sharedState } = state;
  const texts = bases.map((base) => {
    const { ranges, ...patch } = createPatch(base, sharedState);
    return JSON.stringify({ ...patch, ...(patch.points && { ranges }), base: base.dataset, ...(tool === "pick" && { tool }) });
  });
  const text = texts.reduce((shortest, each) => (each.length < shortest.length ? each : shortest));
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate-raw"));
  const binary = Array.from(await new Response(stream).bytes(), (byte) => String.fromCharCode(byte)).join("");
  return FRAGMENT_PREFIX + btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

// Throws if `fragment` is malformed or too large. The values in the result are not yet validated.
async function decodeFragment(fragment) {
  const binary = atob(fragment.slice(FRAGMENT_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  let byteCount = 0;
  const limiter = new TransformStream({
    transform(chunk, controller) {
      if ((byteCount += chunk.length) > MAX_LINK_BYTES) throw new RangeError(`More than ${MAX_LINK_BYTES} bytes.`);
      controller.enqueue(chunk);
    },
  });
  const compressed = new Blob([Uint8Array.from(binary, (character) => character.charCodeAt(0))]);
  const stream = compressed.stream().pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limiter);
  const { base, tool, ...patch } = await new Response(stream).json();
  if (!Object.hasOwn(config.datasets, base)) throw new RangeError("Unknown data set.");
  const state = applyPatch(config.datasets[base], patch, config.limits.points);
  return { state, dataset: patch.points ? "" : String(base), tool: tool === "pick" ? "pick" : "point" };
}

// A link may come from anyone, so the page adopts only the state that the handler returns for it.
async function openFragment(store, fragment) {
  if (!fragment.startsWith(FRAGMENT_PREFIX)) return;
  try {
    const { state, dataset, tool } = await decodeFragment(fragment);
    const validState = await (await sendRequest("state", {}, formatRequestBody(state))).json();
    store.tool = tool;
    store.applyChanges({ ...validState, dataset });
  } catch (error) {
    if (error.message) showMessage(`${getText("invalid_link")} ${error.details ? error.message : ""}`);
  }
}

// Opens the link in the address bar, and from then on keeps it equal to the state.
async function followLinks(store) {
  // After a reload, the stored state is at least as new as a link that this tab wrote.
  if (!history.state?.isOwnLink || !store.isRestored) await openFragment(store, location.hash);
  addEventListener("hashchange", () => openFragment(store, location.hash));
  let timer;
  store.addEventListener("change", () => {
    clearTimeout(timer);
    timer = setTimeout(() => updateLink(store), LINK_DELAY_MS);
  });
}

async function updateLink(store) {
  history.replaceState({ isOwnLink: true }, "", await encodeFragment(store));
}

async function showShareDialog(store) {
  await updateLink(store);
  const link = (findElement("#link").value = location.href);
  findElement("#qr-code path").removeAttribute("d");
  findElement("#share-dialog").showModal();
  const { rows } = await (await sendRequest("qr_code", {}, link)).json();
  const squares = rows.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  findElement("#qr-code path").setAttribute("d", squares.join(""));
  findElement("#qr-code").setAttribute("viewBox", `0 0 ${rows.length} ${rows.length}`);
  findElement("#qr-code").toggleAttribute("hidden", !rows.length);
  findElement("#too-long").hidden = rows.length > 0;
}

// An iframe or a page without HTTPS may have no clipboard API, but can copy its selection.
async function copyLink() {
  findElement("#link").select();
  try {
    await navigator.clipboard.writeText(findElement("#link").value);
  } catch {
    document.execCommand("copy");
  }
}
