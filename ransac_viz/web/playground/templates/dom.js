const findElement = (selector) => document.querySelector(selector);
const findElements = (selector) => document.querySelectorAll(selector);

function addListener(selector, type, listener) {
  for (const element of findElements(selector)) element.addEventListener(type, listener);
}

const getText = (key) => findElement(`[data-text=${key}]`).textContent;

// An empty `text` hides the notice. The errors of a run have their own, so that neither kind of
// message replaces the other.
function showMessage(text, selector = "#message") {
  findElement(`${selector} p`).textContent = text;
  findElement(selector).hidden = !text;
}

function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
