// The language, the theme and the side panel. The URL's query overrides the page's defaults.
const renderOptions = { ...config.render_options };
for (const [name, value] of new URLSearchParams(location.search)) {
  if (Object.hasOwn(renderOptions, name) && config.render_choices[name].includes(value)) renderOptions[name] = value;
}

function listNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

const appNodes = listNodes(findElement("#app")); // before any script adds nodes

// Copies the text from the language's template, node by node, so that every control keeps its state.
function applyAppearance() {
  const template = findElement(`template[data-lang=${renderOptions.lang}]`);
  listNodes(template.content).forEach((source, index) => {
    if (source.nodeType === Node.TEXT_NODE) return void (appNodes[index].data = source.data);
    for (const name of ["title", "aria-label"].filter((attribute) => source.hasAttribute(attribute))) {
      appNodes[index].setAttribute(name, source.getAttribute(name));
    }
  });
  const root = document.documentElement;
  [root.lang, root.style.colorScheme, document.title] = [template.lang, renderOptions.theme, getText("title")];
  for (const [role, color] of Object.entries(config.themes[renderOptions.theme])) root.style.setProperty(`--${role}`, color);
  for (const control of findElements("[data-render-option]")) control.value = renderOptions[control.dataset.renderOption];
  findElement("#app").dataset.panel = renderOptions.panel;
}

// The page embeds only ASCII and its controls' text. Until the rest arrives, a system font stands in.
let fontKey, fontFace;

async function loadFont(store) {
  const key = JSON.stringify([renderOptions.lang, store.state.columns]);
  if (key === fontKey) return;
  fontKey = key;
  const face = await exchangeRequest("font", {}, store.requestBody)
    .then(async (response) => new FontFace(CanvasRenderer.FONT_FAMILY, await response.arrayBuffer()).load())
    .catch(() => null);
  if (!face || key !== fontKey) return;
  if (fontFace) document.fonts.delete(fontFace);
  document.fonts.add((fontFace = face));
  document.fonts.dispatchEvent(new Event("loadingdone")); // the renderer then redraws
}
