// The sandbox's API server, for the scripts beside it. They call it every second, and kubectl would cost a tenth of a core.
const fs = require("node:fs");
const { Agent, request } = require("undici");

/** A refusal gives undefined, since each caller tries again in its next round. */
function apiOf(dir) {
  const { clusters, users } = JSON.parse(fs.readFileSync(`${dir}/system.conf`, "utf8"));
  const dispatcher = new Agent({ connect: { ca: fs.readFileSync(`${dir}/pki/ca.crt`) }, bodyTimeout: 0 });
  const open = (path, headers, options) =>
    request(clusters[0].cluster.server + path, {
      ...options,
      dispatcher,
      headers: { authorization: `Bearer ${users[0].user.token}`, ...headers },
    });
  const sender = (method, type) => async (path, content) => {
    const headers = { "content-type": `application/${type}` };
    const { statusCode, body } = await open(path, headers, { method, body: JSON.stringify(content) });
    const text = await body.text();
    return statusCode < 300 ? JSON.parse(text) : undefined;
  };
  const get = sender("GET", "json");
  return {
    open,
    get,
    list: async (path) => (await get(path))?.items ?? [],
    create: sender("POST", "json"),
    remove: sender("DELETE", "json"),
    merge: sender("PATCH", "merge-patch+json"),
    patch: sender("PATCH", "json-patch+json"),
    apply: (object, query) => sender("PATCH", "apply-patch+yaml")(`${pathOf(object)}?${query}`, object),
  };
}

function pathOf({ apiVersion, kind, metadata: { namespace, name } }) {
  const resource = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const home = namespace ? `/namespaces/${namespace}` : "";
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}${home}/${resource}/${name}`;
}

module.exports = { apiOf };
