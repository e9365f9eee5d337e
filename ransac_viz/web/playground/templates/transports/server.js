// The local server is stateless, so a request that fails to connect is safe to retry.
const RETRY_DELAY_MS = 700;

const transport = {
  hasOwnUrl: true,

  async exchange(route, query, body) {
    for (;;) {
      const response = await fetch(`/${route}?${new URLSearchParams(query)}`, { method: "POST", body })
        .then(async (head) => new Response(await head.arrayBuffer(), head)) // the body may be cut off too
        .catch(() => null);
      findElement("#offline").hidden = response !== null;
      if (response) return response;
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  },

  async start(store) {
    // Another port is another origin with its own storage, so the state goes in a link.
    addListener("#offline", "submit", async (event) => {
      event.preventDefault();
      const hash = await encodeFragment(store, [config.datasets.line]); // any server has that one
      const url = Object.assign(new URL(location), { port: findElement("#port").value, hash });
      if (url.port !== location.port) location.assign(url);
    });
    await openFragment(store, location.hash);
    history.replaceState(null, "", location.search || "/");
  },
};
