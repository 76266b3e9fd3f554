// Lets upstream's Deployments run unchanged with no registry. Run it inside the cluster's network:
//
//   cluster.sh run DIR node images.js DIR [PROGRAM...] &
//
// It rewrites each Pod as it is created, so that an image runs its real program if that is in the folder SUPPLIED or is
// listed, and else the stand-in. It also offers volumes. If POD_EDITOR names a module, that edits each Pod first.
// If MORE_IMAGES names one, its `images` and `linksFor` add to the tables of real programs and of links.
// It writes DIR/images.ready when set, and ends when that file is gone.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const https = require("node:https");
const path = require("node:path");
const { setTimeout: pause } = require("node:timers/promises");
const { apiOf } = require("./api");
const { BIN, IMAGE, rewritePod } = require("./programs");
const { SELF_CERTIFYING, actingFor, standInsOf } = require("./stood-in");
const { storageIn } = require("./storage");

const [dir, ...programs] = process.argv.slice(2);
const supplied = process.env.SUPPLIED;
const editor = process.env.POD_EDITOR ? require(process.env.POD_EDITOR) : { edit: (spec) => spec };
const more = process.env.MORE_IMAGES ? require(process.env.MORE_IMAGES) : undefined;
const NODE_IP = "10.244.0.1";
const root = path.join(dir, "image");

// Where upstream's images keep the files that their manifests and programs name.
const LINKS = {
  "bin/controller": "cert-manager",
  "bin/webhook": "cert-manager",
  "bin/cainjector": "cert-manager",
  "bin/mysql": "../mysql/bin/mysql",
  "bin/mysqldump": "../mysql/bin/mysqldump",
  "bin/mysqladmin": "../mysql/bin/mysqladmin",
  "usr/local/bin/envoy": "envoy",
  "bin/pilot-agent": "pilot-agent",
  "opt/cni/bin/istio-cni": "istio-cni",
  "var/lib/istio/envoy/envoy_bootstrap_tmpl.json": "envoy-bootstrap",
  ...more?.linksFor(programs),
};

function loadImage() {
  for (const [link, target] of Object.entries(LINKS)) {
    fs.mkdirSync(path.dirname(`${root}/${link}`), { recursive: true });
    fs.symlinkSync(path.join(BIN, target), `${root}/${link}`);
  }
  // SeaweedFS's manifest runs its shell by this path, and the shell must be of the server's version.
  fs.mkdirSync(`${root}/usr/bin`, { recursive: true });
  fs.writeFileSync(`${root}/usr/bin/weed`, '#!/bin/sh\nexec "$SANDBOX_WEED" "$@"\n', { mode: 0o755 });
  fs.copyFileSync("/bin/busybox", `${root}/bin/busybox`);
  fs.copyFileSync("/usr/bin/curl", `${root}/bin/curl`);
  for (const applet of execFileSync("busybox", ["--list"], { encoding: "utf8" }).split("\n"))
    if (applet && applet !== "busybox") fs.symlinkSync("busybox", `${root}/bin/${applet}`);
  fs.writeFileSync(`${root}/bin/bash`, '#!/bin/sh\nexec sh "$@"\n', { mode: 0o755 });
  fs.copyFileSync(path.join(__dirname, "mysql-entrypoint.sh"), `${root}/bin/mysql-entrypoint`);
  for (const folder of ["fallback", "tmp"]) fs.mkdirSync(`${root}/${folder}`);
  fs.chmodSync(`${root}/tmp`, 0o1777);
  const names = Object.keys(SELF_CERTIFYING).map((name) => `DNS:${name}.svc`);
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=sandbox -keyout tls.key -out tls.crt -addext".split(" ");
  execFileSync("openssl", [...request, `subjectAltName=IP:${NODE_IP},${names}`], {
    cwd: `${root}/fallback`,
    stdio: "ignore",
  });
  fs.chmodSync(`${root}/fallback/tls.key`, 0o644);
  execFileSync(path.join(__dirname, "cluster.sh"), ["image", dir, root, `${BIN}/stand-in`, IMAGE]);
}

/** Knative asks a registry for the digest of each model's image, and the sandbox can reach none. */
const NO_REGISTRIES = { op: "add", path: "/data/registries-skipping-tag-resolving", value: "index.docker.io,ghcr.io" };

/** This Envoy lacks the filter by which Istio tells HTTP on a port that is not named for it, as KServe's are not. */
const SPEAKS_HTTP = { op: "add", path: "/spec/ports/0/appProtocol", value: "http" };

async function admit(request, response) {
  const { apiVersion, kind, request: review } = JSON.parse(Buffer.concat(await request.toArray()));
  const { kind: changed, spec } = review.object;
  const change = {
    Pod: () => ({
      op: "replace",
      path: "/spec",
      value: rewritePod(editor.edit(spec, review), {
        dir,
        programs,
        supplied,
        moreImages: more?.images,
        tlsWaitOf: editor.tlsWaitOf,
      }),
    }),
    ConfigMap: () => NO_REGISTRIES,
    Service: () => SPEAKS_HTTP,
  }[changed]();
  const patch = Buffer.from(JSON.stringify([change])).toString("base64");
  response.end(
    JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true, patchType: "JSONPatch", patch } }),
  );
}

/** Webhooks are called in the order of their names. This one goes first, and again for the containers that others add. */
function registration(caBundle) {
  const webhook = {
    name: "images.sandbox.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    reinvocationPolicy: "IfNeeded",
    timeoutSeconds: 30,
    clientConfig: { url: `https://${NODE_IP}:9999/`, caBundle },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
  };
  const knative = {
    ...webhook,
    name: "knative.sandbox.test",
    rules: [{ ...webhook.rules[0], resources: ["configmaps"] }],
    matchConditions: [{ name: "deployment", expression: "request.name == 'config-deployment'" }],
  };
  const kserve = {
    ...webhook,
    name: "kserve.sandbox.test",
    rules: [{ ...webhook.rules[0], operations: ["CREATE", "UPDATE"], resources: ["services"] }],
    objectSelector: { matchExpressions: [{ key: "serving.kserve.io/inferenceservice", operator: "Exists" }] },
    matchConditions: [
      {
        name: "unnamed",
        expression: "has(object.spec.ports) && !object.spec.ports[0].name.matches('^(http|h2c|grpc)')",
      },
    ],
  };
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: "00-sandbox" },
    webhooks: supplied ? [webhook, knative, kserve] : [webhook],
  };
}

loadImage();
const [cert, key] = ["crt", "key"].map((extension) => fs.readFileSync(`${root}/fallback/tls.${extension}`));
https.createServer({ cert, key }, admit).listen(9999, NODE_IP, async () => {
  const caBundle = cert.toString("base64");
  const api = apiOf(dir);
  for (const object of [registration(caBundle), ...storageIn(dir)])
    if (!(await api.apply(object, "fieldManager=sandbox"))) throw new Error(`The API server refused ${object.kind}.`);
  fs.writeFileSync(`${dir}/images.ready`, "");
  const act = actingFor(api, standInsOf({ programs, supplied, caBundle }));
  while (fs.existsSync(`${dir}/images.ready`)) await Promise.all([act().catch(console.error), pause(1500)]);
  process.exit();
});
