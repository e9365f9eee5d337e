// The player as a page of its own, or in an iframe.
const [root, screenElement, canvas] = [".player", ".screen", ".picture"].map((selector) => document.querySelector(selector));
const renderer = new CanvasRenderer(canvas);
let pictureIndex = 0;
let layout = null;

async function decompressJson(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// Whichever call finishes last draws the latest picture in the latest layout.
async function drawPicture(index) {
  pictureIndex = index;
  const requested = layout;
  requested.decompression ??= decompressJson(requested.pictures);
  const [pictureSet] = await Promise.all([requested.decompression, renderer.fontReady]);
  if (requested !== layout || index !== pictureIndex) return;
  if (await renderer.drawPicture(pictureSet, index)) screenElement.dataset.picture = index;
}

// Selects the layout that covers the most of the space that the controls leave.
function selectLayout() {
  const rows = [...root.querySelectorAll(".slider, .controls")];
  const height = rows.reduce((rest, row) => rest - row.offsetHeight, root.clientHeight);
  const measureArea = ({ size }) => size[0] * size[1] * CanvasRenderer.fitSize(size, root.clientWidth, height).scale ** 2;
  layout = layouts.reduce((best, other) => (measureArea(other) > measureArea(best) ? other : best));
  screenElement.style.aspectRatio = layout.size.join(" / ");
  drawPicture(pictureIndex);
}

// A slider selects one of its steps. At any other step it shows its initial stop.
function connectSlider(element, { stops, initial_index: initialIndex }) {
  const input = element.querySelector("input");
  guardSliderFromScroll(input);
  input.addEventListener("input", () => player.seekStep(stops[input.valueAsNumber].step));
  player.addEventListener("step", () => {
    const activeIndex = stops.findIndex((stop) => stop.step === player.index);
    element.classList.toggle("active", activeIndex >= 0);
    input.value = activeIndex >= 0 ? activeIndex : initialIndex;
    const { label } = stops[input.valueAsNumber];
    element.querySelector(".value").textContent = label;
    input.setAttribute("aria-valuetext", label);
  });
}

selectLayout();
new ResizeObserver(selectLayout).observe(root);
const player = new Player(root, drawPicture);
root.querySelectorAll(".slider").forEach((element, index) => connectSlider(element, sliders[index]));
player.loadSteps(steps);

addKeyListener((action) => player.runAction(action));
canvas.addEventListener("click", () => player.runAction("togglePlayback"));
// The course page forwards the keys that are pressed outside its iframes, and takes over at either end.
addEventListener("message", ({ source, data }) => {
  if (source === parent && [END_BLANK, ...Object.values(ACTIONS_BY_KEY)].includes(data)) player.runAction(data);
});
for (const type of ["paststart", "pastend"]) {
  player.addEventListener(type, () => parent.postMessage(`ransac-viz:${type}`, "*"));
}

// It plays only while it is visible, and does not resume after the user has paused or stepped.
const MIN_VISIBLE_FRACTION = 0.5;
let playsWhenVisible = !player.reducedMotion.matches && location.hash !== "#paused";
player.addEventListener("step", () => (playsWhenVisible &&= player.isPlaying));
new IntersectionObserver((entries) => {
  if (entries.at(-1).intersectionRatio >= MIN_VISIBLE_FRACTION) {
    if (playsWhenVisible) player.play();
    playsWhenVisible = false;
  } else if (player.isPlaying) {
    player.pause();
    playsWhenVisible = true;
  }
}, { threshold: MIN_VISIBLE_FRACTION }).observe(player.root);
