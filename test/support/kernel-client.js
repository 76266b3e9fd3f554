// Runs a line of Python in a notebook's kernel over its WebSocket, and prints the result.
//
//   node kernel-client.js URL ADDRESS COOKIE CODE
const { randomUUID } = require("node:crypto");
const { Agent, WebSocket } = require("undici");

const [url, address, cookie, code] = process.argv.slice(2);
const lookup = (_host, _options, done) => done(null, [{ address, family: 4 }]);
const socket = new WebSocket(url, { dispatcher: new Agent({ connect: { lookup } }), headers: { cookie } });
const header = { msg_id: randomUUID(), session: randomUUID(), msg_type: "execute_request", version: "5.3" };

socket.onopen = () =>
  socket.send(
    JSON.stringify({ header, parent_header: {}, metadata: {}, channel: "shell", content: { code, silent: false } }),
  );
socket.onerror = () => process.exit(1);
socket.onmessage = ({ data }) => {
  const { msg_type: type, content } = JSON.parse(data);
  if (type !== "execute_result") return;
  console.log(content.data["text/plain"]);
  process.exit(0);
};
