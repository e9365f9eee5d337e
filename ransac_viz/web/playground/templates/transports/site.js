// A static site runs the handler in a worker. Until that is ready, it shows a precomputed run.
let engineStatus = "loading";
const enginePromise = startEngine().catch(console.error).then((exchange) => {
  engineStatus = exchange ? "ready" : "failed";
  return exchange;
});
// A worker cannot be interrupted, so the steps of a run get a second one, and never delay a preview.
// It starts after the first edit. Until it is ready, or if it fails, the first does all the work.
let stepsEnginePromise, exchangeWithStepsEngine;

// Resolves to the `exchange` function of a new worker.
function startEngine() {
  return new Promise((resolve, reject) => {
    const source = new Blob([findElement("#worker-source").textContent], { type: "text/javascript" });
    const [worker, channel] = [new Worker(URL.createObjectURL(source), { type: "module" }), new MessageChannel()];
    worker.onmessage = ({ data: { error } }) => (error ? reject(new Error(error)) : resolve(connectPort(channel.port1)));
    worker.onerror = reject;
    const urls = Object.entries(config.urls).map(([name, url]) => [name, new URL(url, location).href]);
    worker.postMessage(Object.fromEntries(urls), [channel.port2]);
  });
}

// Of the precomputed layouts, it takes the one that is nearest in shape.
function selectPrecomputed({ size, step }) {
  const measureShape = ([width, height]) => Math.log(width / height);
  const measureMismatch = (reply) => Math.abs(measureShape(reply.picture_set.size) - measureShape(size.split("x")));
  const reply = config.precomputed.reduce((best, each) => (measureMismatch(each) < measureMismatch(best) ? each : best));
  return Response.json({ ...reply, step: reply.steps[step] ? Number(step) : reply.step });
}

const transport = {
  hasOwnUrl: true,

  async exchange(route, query, body) {
    if (route === "font") return fetch(`font-${query.lang}.woff`);
    if (route === "picture" && engineStatus === "loading") {
      const isInitial = formatRequestBody({ ...initialState, ranges: JSON.parse(body).ranges, picks: null }) === body;
      if (isInitial) return selectPrecomputed(query);
    }
    const exchange = await enginePromise;
    if (!exchange) return route === "picture" ? selectPrecomputed(query) : Response.json({ error: "" }, { status: 503 });
    if (query.prepare) stepsEnginePromise ??= startEngine().then((second) => (exchangeWithStepsEngine = second), console.error);
    return ((route === "picture" && !query.preview && exchangeWithStepsEngine) || exchange)(route, query, body);
  },

  async start(store, view) {
    addListener("#share", "click", () => showShareDialog(store));
    addListener("#copy", "click", copyLink);
    addListener("#failed button", "click", () => location.reload());
    followLinks(store);
    const hasFailed = !(await enginePromise);
    findElement("#loading").hidden = true;
    findElement("#failed").hidden = !hasFailed;
    findElement("#panel").inert = view.element.inert = hasFailed;
    view.reloadSteps();
  },
};
