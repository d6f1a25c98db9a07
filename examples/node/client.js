// Solves the puzzle on standard input, and shows progress. Ctrl-C cancels the job.
//
//   node client.js PROTO ENDPOINT PLUGIN [NAME=VALUE...]

import { readFileSync } from "node:fs";
import protobuf from "protobufjs";
import { Dealer } from "zeromq";

const JOB = 1, CANCEL = 2, TIMEOUT_MS = 60_000, GRACE_MS = 2000;

const [proto, endpoint, plugin, ...pairs] = process.argv.slice(2);
const schema = protobuf.loadSync(proto);
const Request = schema.lookupType("puzzled.v1.Request");
const Reply = schema.lookupType("puzzled.v1.Reply");
const Status = schema.lookupEnum("puzzled.v1.Status");

function readKey(file, name) {
  return readFileSync(file, "utf8").match(`${name} = "(.{40})"`)[1];
}

const socket = new Dealer({ linger: 0, receiveTimeout: TIMEOUT_MS + GRACE_MS });
const { KEY_FILE, SERVER_KEY_FILE } = process.env;
if (KEY_FILE) {
  socket.curveServerKey = readKey(SERVER_KEY_FILE, "public-key");
  socket.curvePublicKey = readKey(KEY_FILE, "public-key");
  socket.curveSecretKey = readKey(`${KEY_FILE}_secret`, "secret-key");
}
socket.connect(endpoint);

const send = (request) => socket.send(Request.encode(request).finish());

await send({
  id: JOB,
  solve: {
    plugin,
    puzzle: readFileSync(0), // a Buffer: protobufjs would take a string as base64
    options: Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s))),
    timeoutMs: TIMEOUT_MS, // in camelCase: protobufjs would drop timeout_ms without a word
    wantProgress: true,
  },
});
process.once("SIGINT", () => send({ id: CANCEL, cancel: { id: JOB } }));

for await (const [frame] of socket) {
  const reply = Reply.decode(frame);
  if (Number(reply.id) !== JOB) continue; // the answer to the cancel
  if (reply.status === Status.values.STATUS_IN_PROGRESS) {
    console.error(`progress: ${reply.progress.note}`);
    continue;
  }
  if (reply.result) process.stdout.write(reply.result.data);
  if (reply.result?.stoppedEarly) console.error("stopped early: this is the best answer so far");
  if (reply.status !== Status.values.STATUS_OK) {
    console.error(`${Status.valuesById[reply.status]}: ${reply.message}`);
    process.exitCode = 1;
  }
  break;
}
socket.close();
