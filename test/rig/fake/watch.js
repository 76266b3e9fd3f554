const { createInterface } = require("node:readline");
const { setTimeout: pause } = require("node:timers/promises");

/** A map of the objects at a path, by their namespaces and names, that stays current. */
function watch(api, path, headers) {
  const objects = new Map();
  const follow = async () => {
    const { body } = await api.open(`${path}?watch=true&timeoutSeconds=86400`, headers);
    objects.clear();
    for await (const line of createInterface({ input: body })) {
      const { type, object } = JSON.parse(line);
      const id = `${object.metadata.name}.${object.metadata.namespace}`;
      if (type === "ADDED" || type === "MODIFIED") objects.set(id, object);
      else objects.delete(id);
    }
  };
  void (async () => {
    for (;;) await Promise.all([follow().catch(console.error), pause(500)]);
  })();
  return objects;
}

module.exports = { watch };
