// Requests to the handler. Each script in transports/ defines `transport`, which has:
//   exchange(route, query, body)  resolves to the handler's Response
//   hasOwnUrl                     false in a notebook, where the page has neither a link nor storage
//   start(store, view)            optional; called once the page is set up
const BUSY_INDICATOR_DELAY_MS = 300;
let slowRequestCount = 0;

function exchangeRequest(route, query, body) {
  return transport.exchange(route, Object.fromEntries(new URLSearchParams({ ...renderOptions, ...query })), body);
}

// Shows that the page is busy. Throws an Error with the handler's message and `details` if the status is not OK.
async function sendRequest(route, query, body) {
  const response = await showBusyUntil(exchangeRequest(route, query, body));
  if (response.ok) return response;
  const { error, ...details } = await response.json();
  throw Object.assign(new Error(error), { details });
}

async function showBusyUntil(promise) {
  const updateCount = (increment) => (findElement("#busy").hidden = (slowRequestCount += increment) === 0);
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    updateCount(+1);
  }, BUSY_INDICATOR_DELAY_MS);
  const result = await promise;
  clearTimeout(timer);
  if (isSlow) updateCount(-1);
  return result;
}

// Returns an `exchange` function for a handler at the other end of a MessagePort.
function connectPort(port) {
  const resolversById = new Map();
  let nextId = 0;
  port.onmessage = ({ data: { id, status, media_type: mediaType, content } }) => {
    resolversById.get(id)(new Response(content, { status, headers: { "Content-Type": mediaType } }));
    resolversById.delete(id);
  };
  return (route, query, body) => new Promise((resolve) => {
    resolversById.set(nextId, resolve);
    port.postMessage({ id: nextId++, route, query, body: typeof body === "string" ? new TextEncoder().encode(body).buffer : body });
  });
}
