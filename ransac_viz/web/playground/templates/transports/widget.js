// In a notebook the page is an iframe. widget.js forwards its requests to the kernel.
const channel = new MessageChannel();
parent.postMessage("connect", "*", [channel.port2]);

const transport = { hasOwnUrl: false, exchange: connectPort(channel.port1) };
