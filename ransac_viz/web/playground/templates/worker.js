// Runs the request handler in Pyodide. It posts {} when it is ready, or {error} if it cannot start.
const HANDLER_SOURCE = `
import gc
from ransac_viz.web.playground.handler import RequestHandler

handler = RequestHandler()
gc.freeze()  # a full collection of all imported objects would delay some edits

def handle_request(route, query, body):
    return tuple(handler.handle_request(route, query.to_py(), body.to_bytes()))

handle_request
`;

async function fetchFile(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: status ${response.status}`);
  return response.arrayBuffer();
}

// Some hosts send .mjs and .wasm files with a media type that a browser refuses, so this sets its own.
async function importModule(url) {
  return import(URL.createObjectURL(new Blob([await fetchFile(url)], { type: "text/javascript" })));
}

async function startPyodide(indexURL) {
  // If its WebAssembly fails to load, Pyodide only logs that, and waits forever.
  const { promise: failure, reject } = Promise.withResolvers();
  WebAssembly.instantiateStreaming = async (response, imports) => {
    try {
      return await WebAssembly.instantiate(await (await response).arrayBuffer(), imports);
    } catch (error) {
      reject(error);
      throw error;
    }
  };
  const [loader, core] = await Promise.all(["pyodide.mjs", "pyodide.asm.mjs"].map((name) => importModule(indexURL + name)));
  return Promise.race([loader.loadPyodide({ indexURL, createPyodideModule: core.default }), failure]);
}

async function startHandler(urls) {
  const [pyodide, ...archives] = await Promise.all([startPyodide(urls.runtime), fetchFile(urls.numpy), fetchFile(urls.engine)]);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir });
  return pyodide.runPython(HANDLER_SOURCE);
}

function answerRequest(handleRequest, { route, query, body }) {
  try {
    const reply = handleRequest(route, query, body);
    const [content, mediaType, status] = reply.toJs();
    reply.destroy();
    return { content, media_type: mediaType, status };
  } catch (error) {
    console.error(error);
    const content = JSON.stringify({ error: String(error).trim().split("\n").at(-1) });
    return { content, media_type: "application/json", status: 500 };
  }
}

// The port holds the page's requests until it has a listener.
onmessage = async ({ data: urls, ports: [port] }) => {
  try {
    const handleRequest = await startHandler(urls);
    port.onmessage = ({ data }) => port.postMessage({ id: data.id, ...answerRequest(handleRequest, data) });
    postMessage({});
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
