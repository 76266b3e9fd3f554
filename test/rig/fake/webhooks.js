// One server answers for every webhook. It is silent until the Service has a ready pod, and the number of seconds in
// DIR/webhook-delay after that.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const https = require("node:https");
const { json } = require("node:stream/consumers");
const { createSecureContext } = require("node:tls");
const { watch } = require("./watch");

const PORT = 9999;
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const METADATA = { accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1" };

const serviceAt = (host) => /^(.*)\.svc\b/.exec(host)?.[1];

/** It admits everything, marks a pod that is sent to /inject, and converts an object by naming the other version. */
function answerTo(url, { uid, object, objects, desiredAPIVersion: apiVersion }) {
  if (objects)
    return { uid, result: { status: "Success" }, convertedObjects: objects.map((each) => ({ ...each, apiVersion })) };
  if (!url.startsWith("/inject")) return { uid, allowed: true };
  const value = { "sidecar.istio.io/status": "{}", ...object.metadata.annotations };
  const patch = Buffer.from(JSON.stringify([{ op: "add", path: "/metadata/annotations", value }])).toString("base64");
  return { uid, allowed: true, patchType: "JSONPatch", patch };
}

function serveWebhooks(api, dir, pods) {
  const [services, definitions] = [watch(api, "/api/v1/services"), watch(api, CRDS, METADATA)];

  /** The certificate that a program would make for itself. Node would serve an elliptic default in place of any RSA pair. */
  function ownPair(service) {
    const file = `${dir}/pki/${service}`;
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=sandbox -addext subjectAltName=DNS:${service}.svc`;
    if (!fs.existsSync(`${file}.crt`))
      execFileSync("openssl", [...request.split(" "), "-keyout", `${file}.key`, "-out", `${file}.crt`], {
        stdio: "ignore",
      });
    return { cert: fs.readFileSync(`${file}.crt`), key: fs.readFileSync(`${file}.key`) };
  }

  /** It reads no Endpoints. A fake pod goes as soon as it is deleted, so their lag would leave a gap in a rolling update. */
  function podBehind(service) {
    const delay = fs.existsSync(`${dir}/webhook-delay`) ? Number(fs.readFileSync(`${dir}/webhook-delay`, "utf8")) : 0;
    const { metadata, spec } = services.get(service) ?? {};
    const isSelected = ({ metadata: { namespace, labels = {} } }) =>
      namespace === metadata.namespace && Object.entries(spec.selector).every(([key, value]) => labels[key] === value);
    const serves = ({ status }) =>
      Date.parse(status.containerStatuses?.[0].state.running?.startedAt) + delay * 1000 <= Date.now();
    return spec?.selector && [...pods.values()].filter(isSelected).find(serves);
  }

  /** A pod serves the certificate that cert-manager issued for the Service, if it mounts one. */
  async function pairOf(service) {
    const pod = podBehind(service);
    if (!pod) throw new Error(`Nothing serves ${service}.`);
    for (const { secret } of pod.spec.volumes ?? []) {
      const live =
        secret && (await api.get(`/api/v1/namespaces/${pod.metadata.namespace}/secrets/${secret.secretName}`));
      if (live?.metadata.annotations?.["cert-manager.io/alt-names"]?.includes(`${service}.svc`))
        return { cert: atob(live.data["tls.crt"]), key: atob(live.data["tls.key"]) };
    }
    return ownPair(service);
  }

  const SNICallback = (host, done) =>
    pairOf(serviceAt(host)).then((pair) => done(null, createSecureContext(pair)), done);
  https
    .createServer({ ...ownPair("any"), SNICallback, keepAliveTimeout: 0 }, async (request, response) => {
      // The API server's proxy names no Service, and has looked for a ready pod itself.
      const service = serviceAt(request.headers.host);
      if (service && !podBehind(service)) return request.socket.destroy();
      const { apiVersion, kind, request: review } = await json(request).catch(() => ({}));
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ apiVersion, kind, response: review && answerTo(request.url, review) }));
    })
    .listen(PORT, "127.0.0.1");
  execFileSync("ip", "route add 10.245.0.0/16 dev cni0".split(" "));
  execFileSync(
    "iptables",
    `-w -t nat -A OUTPUT -p tcp -d 10.96.0.0/16,10.245.0.0/16 -j REDIRECT --to-ports ${PORT}`.split(" "),
  );

  const caOf = (service, { metadata }) =>
    metadata.annotations?.["cert-manager.io/inject-ca-from"] ? undefined : ownPair(service).cert.toString("base64");

  /** Only metadata is watched, because the definitions are large. Their managers' fields show which lack a CA. */
  async function publishConversions(serving) {
    for (const { metadata } of definitions.values()) {
      const fields = JSON.stringify(metadata.managedFields ?? []);
      if (!fields.includes("f:clientConfig") || fields.includes("f:caBundle") || !caOf("any", { metadata })) continue;
      const { name, namespace } =
        (await api.get(`${CRDS}/${metadata.name}`))?.spec.conversion.webhook?.clientConfig.service ?? {};
      if (!serving.includes(`${name}.${namespace}`)) continue;
      const clientConfig = { caBundle: caOf(`${name}.${namespace}`, { metadata }) };
      await api.merge(`${CRDS}/${metadata.name}?fieldManager=stand-in`, {
        spec: { conversion: { webhook: { clientConfig } } },
      });
    }
  }

  /** By this, a test knows when the webhooks have learned of the pods and Services that it has put back. */
  const reportSeen = () => fs.writeFileSync(`${dir}/seen`, String(pods.size + services.size));

  return { caOf, publishConversions, reportSeen };
}

module.exports = { serveWebhooks };
