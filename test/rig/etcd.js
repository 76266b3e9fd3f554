// Saves a sandbox's objects, or puts them back, straight in etcd, where no finalizer or webhook is in the way.
//
//   cluster.sh run DIR node etcd.js save|restore FILE
const fs = require("node:fs");
const { setTimeout: pause } = require("node:timers/promises");

const [verb, file] = process.argv.slice(2);
/** The control plane would not survive the loss of these. */
const LEFT_ALONE =
  /^\/registry\/(masterleases\/|leases\/kube-(node-lease\/|system\/apiserver-)|serviceaccounts\/kube-system\/(?!istio))/;

async function call(method, request) {
  const response = await fetch(`http://127.0.0.1:2379/v3/kv/${method}`, {
    method: "POST",
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(`etcd: ${await response.text()}`);
  return response.json();
}

async function read(options = {}) {
  const { kvs } = await call("range", { key: btoa("/registry/"), range_end: btoa("/registry0"), ...options });
  return kvs.filter(({ key }) => !LEFT_ALONE.test(atob(key)));
}

/** Events come and go by themselves. */
const lasts = (key) => !atob(key).startsWith("/registry/events/");

const putOf = ({ key, value }) => ({ request_put: { key, value } });

/** Whether an object had to be made or removed. One that only changed does not count, since a node's status always does. */
async function restore(saved) {
  const live = new Map((await read({ keys_only: true })).map(({ key, mod_revision }) => [key, mod_revision]));
  const changed = [...saved.values()].filter(({ key, mod_revision }) => live.get(key) !== mod_revision);
  const added = [...live.keys()].filter((key) => !saved.has(key));
  // One transaction keeps controllers from acting on half of the objects.
  const { header } = await call("txn", { success: changed.map(putOf) });
  // A watch that breaks amid one revision's events resumes after all of them, so each change also gets a revision of its own.
  for (const key of added) await call("deleterange", { key });
  for (const each of changed) {
    const compare = [{ key: each.key, target: "MOD", mod_revision: header.revision }];
    const again = await call("txn", { compare, success: [putOf(each)] });
    each.mod_revision = again.succeeded ? again.header.revision : header.revision;
  }
  return added.some(lasts) || changed.some(({ key }) => !live.has(key));
}

async function main() {
  if (verb === "save") return fs.writeFileSync(file, JSON.stringify((await read()).filter(({ key }) => lasts(key))));
  const saved = new Map(JSON.parse(fs.readFileSync(file, "utf8")).map((each) => [each.key, each]));
  // A controller may still act on what it last saw, so this goes on until a look finds nothing made or removed.
  for (let round = 0; await restore(saved); round++) {
    if (round === 50)
      throw new Error("Something goes on making or removing objects, so the cluster is not as it was saved.");
    await pause(400);
  }
  // With the new revisions, the next restore leaves alone what has not changed.
  fs.writeFileSync(file, JSON.stringify([...saved.values()]));
}

void main();
