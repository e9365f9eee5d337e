// The anywidget module. The page is in an iframe, apart from the notebook's styles and shortcuts.
const HEIGHT_PIXELS = 560;

function render({ model, el: element }) {
  const viewId = crypto.getRandomValues(new Uint32Array(2)).join(); // every view gets every reply
  const iframe = Object.assign(document.createElement("iframe"), { title: "RANSAC", allow: "fullscreen" });
  iframe.style.cssText = `display: block; box-sizing: border-box; width: 100%; height: ${HEIGHT_PIXELS}px; border: 1px solid #8884`;
  element.append(iframe);

  // A notebook reloads an iframe when it moves its cell. Each load fetches the current state anew.
  let port, connectionId = 0;
  const sendRequest = ({ id, route, query, body }) => {
    model.send({ id: [viewId, connectionId, id], route, query }, undefined, body?.byteLength ? [body] : []);
  };
  const handleReply = ({ id: [replyViewId, replyConnectionId, id], ...header }, [buffer]) => {
    if (replyViewId !== viewId || replyConnectionId !== connectionId) return;
    const content = new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength).slice();
    if (id !== "page") return port.postMessage({ ...header, id, content });
    port = null;
    iframe.srcdoc = new TextDecoder().decode(content);
  };
  const requestPage = () => sendRequest({ id: "page", route: "page", query: {} });
  const handleConnection = ({ source, ports }) => {
    if (source !== iframe.contentWindow || !ports.length) return;
    connectionId++;
    if (port) return requestPage();
    [port] = ports;
    port.onmessage = ({ data }) => sendRequest(data);
  };
  model.on("msg:custom", handleReply);
  addEventListener("message", handleConnection);
  requestPage();
  return () => {
    model.off("msg:custom", handleReply);
    removeEventListener("message", handleConnection);
  };
}

export default { render };
