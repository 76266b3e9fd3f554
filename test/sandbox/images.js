// Lets upstream's Deployments run unchanged with no registry. Run it inside the cluster's network:
//
//   cluster.sh run DIR node images.js DIR BIN [TLS_WAIT] &
//
// It rewrites each Pod as it is created: an image with a program in BIN runs that program, any other runs the stand-in.
// It also does what the stood-in programs would do at start, and offers volumes. It writes DIR/images.ready when set.
const { execFile, execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const https = require("node:https");
const path = require("node:path");

const [dir, bin, tlsWait = "0s"] = process.argv.slice(2);
const NODE_IP = "10.244.0.1";
const PROGRAMS = {
  "cert-manager-controller": "controller",
  "cert-manager-webhook": "webhook",
  "cert-manager-cainjector": "cainjector",
  "trainer-controller-manager": "trainer",
  jobset: "jobset",
  kueue: "kueue",
  operator: "kuberay",
  "training-operator": "training-operator",
};
// Services whose real programs make their own certificate and publish it in their webhook configurations.
const SELF_CERTIFYING = [
  "istiod.istio-system",
  "webhook.knative-serving",
  "net-istio-webhook.knative-serving",
  "spark-operator-webhook-svc.kubeflow",
];
// Knative ships three webhooks with no rules and fills them in as it starts.
const knativeRule = (hook) => ({
  operations: ["CREATE", "UPDATE"],
  apiVersions: ["v1"],
  ...(hook.startsWith("config.")
    ? { apiGroups: [""], resources: ["configmaps"] }
    : { apiGroups: ["apps"], resources: ["deployments"] }),
});

// `30s`, or `random:30:SEED` for a wait of up to 30 s that differs by program.
function waitFor(name) {
  const [, most, seed] = /^random:(\d+):(.*)$/.exec(tlsWait) ?? [];
  return most
    ? `${createHash("sha256").update(`${seed} ${name}`).digest().readUInt16BE() % (Number(most) + 1)}s`
    : tlsWait;
}

const system = [`--kubeconfig=${dir}/system.conf`];
const kubectl = (...args) =>
  new Promise((done) => execFile("kubectl", [...system, ...args], { maxBuffer: 1 << 28 }, (_, out) => done(out)));
const create = (...items) =>
  execFileSync("kubectl", [...system, "apply", "-f-"], {
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
const root = path.join(dir, "image");

function loadImage() {
  fs.cpSync(bin, `${root}/bin`, { recursive: true, filter: (file) => !path.basename(file).startsWith("pulumi") });
  if (fs.existsSync(`${root}/bin/cert-manager`))
    for (const name of ["controller", "webhook", "cainjector"]) fs.symlinkSync("cert-manager", `${root}/bin/${name}`);
  fs.mkdirSync(`${root}/fallback`);
  execFileSync(
    "openssl",
    [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-subj",
      "/CN=sandbox",
      "-keyout",
      `${root}/fallback/tls.key`,
      "-out",
      `${root}/fallback/tls.crt`,
      "-addext",
      `subjectAltName=IP:${NODE_IP},${SELF_CERTIFYING.map((name) => `DNS:${name}.svc`)}`,
    ],
    { stdio: "ignore" },
  );
  fs.chmodSync(`${root}/fallback/tls.key`, 0o644);
  execFileSync(path.join(__dirname, "cluster.sh"), ["image", dir, root, "/bin/stand-in", "local/all:1"]);
}

function rewrite(spec) {
  const hostPaths = new Set((spec.volumes ?? []).filter((volume) => volume.hostPath).map((volume) => volume.name));
  spec.volumes = spec.volumes?.filter((volume) => !hostPaths.has(volume.name));
  delete spec.initContainers;
  for (const container of spec.containers) {
    // A name that no runtime accepts is left for the kubelet to refuse.
    if (container.image === "local/all:1" || /[A-Z\s]/.test(container.image.replace(/:[^/]*$/, ""))) continue;
    const name = container.image.replace(/@.*/, "").split("/").pop().replace(/:.*/, "");
    const minor = container.image.match(/:v(\d+\.\d+)/)?.[1];
    const program = [`${PROGRAMS[name]}-${minor}`, PROGRAMS[name]].find((file) => fs.existsSync(`${root}/bin/${file}`));
    container.volumeMounts = container.volumeMounts?.filter((mount) => !hostPaths.has(mount.name));
    Object.assign(container, {
      image: "local/all:1",
      imagePullPolicy: "Never",
      resources: {},
      lifecycle: undefined,
      workingDir: undefined,
    });
    if (program) {
      container.command = [`/bin/${program}`];
      continue;
    }
    const ports = (container.ports ?? []).map((port) => port.containerPort);
    for (const key of ["readinessProbe", "livenessProbe", "startupProbe"]) {
      const check = container[key]?.httpGet ?? container[key]?.tcpSocket;
      if (!check) delete container[key];
      else if (typeof check.port === "number") ports.push(check.port);
    }
    if (container === spec.containers[0]) ports.push(4443, 8443, 9443);
    container.command = ["/bin/stand-in"];
    container.args = [
      `-name=${name}`,
      `-ports=${ports}`,
      `-mounts=${(container.volumeMounts ?? []).map((mount) => mount.mountPath)}`,
      `-tls-wait=${waitFor(name)}`,
    ];
  }
  return spec;
}

async function admit(request, response) {
  const review = JSON.parse(Buffer.concat(await request.toArray()));
  const patch = [{ op: "replace", path: "/spec", value: rewrite(review.request.object.spec) }];
  response.end(
    JSON.stringify({
      apiVersion: review.apiVersion,
      kind: review.kind,
      response: {
        uid: review.request.uid,
        allowed: true,
        patchType: "JSONPatch",
        patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
      },
    }),
  );
}

const profilesSeen = new Set();

// The profile controller gives each Profile a namespace that goes when the Profile does.
async function createProfileNamespaces() {
  const { items = [] } = JSON.parse((await kubectl("get", "profiles.kubeflow.org", "-ojson")) || "{}");
  for (const {
    apiVersion,
    kind,
    metadata: { name, uid },
  } of items.filter(({ metadata }) => !profilesSeen.has(metadata.uid))) {
    profilesSeen.add(uid);
    await kubectl("create", "namespace", name);
    const metadata = { labels: { "istio-injection": "enabled" }, ownerReferences: [{ apiVersion, kind, name, uid }] };
    await kubectl("patch", "namespace", name, "--type=merge", "-p", JSON.stringify({ metadata }));
  }
}

async function publishCertificates(caBundle) {
  if (!fs.existsSync(`${dir}/images.ready`)) process.exit();
  const { items = [] } = JSON.parse(
    (await kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations,endpoints", "-A", "-ojson")) ||
      "{}",
  );
  const serving = new Set(
    items
      .filter((item) => item.subsets?.some((subset) => subset.addresses))
      .map(({ metadata }) => `${metadata.name}.${metadata.namespace}`),
  );
  for (const { kind, metadata, webhooks = [] } of items) {
    const patch = webhooks.flatMap(
      ({ name: hook, rules, failurePolicy, clientConfig: { service, caBundle: present } }, i) => {
        const name = `${service?.name}.${service?.namespace}`;
        if ((present === caBundle && failurePolicy === "Fail") || !SELF_CERTIFYING.includes(name) || !serving.has(name))
          return [];
        const fields = {
          "clientConfig/caBundle": caBundle,
          failurePolicy: "Fail",
          rules: rules ?? [knativeRule(hook)],
        };
        return Object.entries(fields).map(([field, value]) => ({ op: "add", path: `/webhooks/${i}/${field}`, value }));
      },
    );
    if (patch.length)
      await kubectl(
        "patch",
        kind,
        metadata.name,
        "--type=json",
        "--field-manager=stand-in",
        "-p",
        JSON.stringify(patch),
      );
  }
  if (serving.has("istiod.istio-system"))
    await kubectl("-n", "istio-system", "create", "configmap", "istio-ca-root-cert");
  if (serving.has("profiles-kfam.kubeflow")) await createProfileNamespaces();
  setTimeout(publishCertificates, 2000, caBundle);
}

loadImage();
const [cert, key] = ["crt", "key"].map((extension) => fs.readFileSync(`${root}/fallback/tls.${extension}`));
https.createServer({ cert, key }, admit).listen(9999, NODE_IP, () => {
  create(
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "zz-sandbox" },
      webhooks: [
        {
          name: "images.sandbox.test",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          clientConfig: { url: `https://${NODE_IP}:9999/`, caBundle: cert.toString("base64") },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        },
      ],
    },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      provisioner: "kubernetes.io/no-provisioner",
      volumeBindingMode: "WaitForFirstConsumer",
      metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    },
    ...Array.from({ length: 12 }, (_, i) => ({
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: `volume-${i}` },
      spec: {
        storageClassName: "standard",
        capacity: { storage: "50Gi" },
        accessModes: ["ReadWriteOnce"],
        hostPath: { path: `${dir}/volumes/${i}`, type: "DirectoryOrCreate" },
      },
    })),
  );
  fs.writeFileSync(`${dir}/images.ready`, "");
  publishCertificates(cert.toString("base64"));
});
