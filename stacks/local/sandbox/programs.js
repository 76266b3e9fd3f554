// Which real program runs in place of each image, and how a Pod is rewritten to run it.
const { runSupplied, suppliedFor, supplySparkSubmit } = require("./supplied");

const IMAGE = "local/all:1";
/** Where every container sees the folder that `tools.sh` builds into. */
const BIN = "/sandbox/bin";

// By the end of an image's name. `program` is its name in `tools.sh`, and `file` what to run if that differs.
const IMAGES = {
  "cert-manager-controller": { program: "cert-manager", file: "/bin/controller" },
  "cert-manager-webhook": { program: "cert-manager", file: "/bin/webhook" },
  "cert-manager-cainjector": { program: "cert-manager", file: "/bin/cainjector" },
  "trainer-controller-manager": { program: "trainer" },
  jobset: { program: "jobset" },
  kueue: { program: "kueue" },
  "kuberay/operator": { program: "kuberay" },
  "training-operator": { program: "training-operator" },
  mysql: { program: "mysqld", file: "/bin/mysql-entrypoint" },
  seaweedfs: { program: "weed" },
  node: { program: "node" },
  dex: { program: "dex" },
  "oauth2-proxy": { program: "oauth2-proxy" },
  // This Envoy lacks the filters that Istio compiles into its own, so istiod must not ask for them.
  pilot: {
    program: "pilot-discovery",
    env: { PILOT_ENABLE_METADATA_EXCHANGE: "false", PILOT_ENABLE_ALPN_FILTER: "false" },
  },
  proxyv2: { program: "pilot-agent" },
  "install-cni": { program: "install-cni" },
  "serving/cmd/webhook": { program: "knative-webhook" },
  "serving/cmd/controller": { program: "knative-controller" },
  "serving/cmd/activator": { program: "knative-activator" },
  "serving/cmd/autoscaler": { program: "knative-autoscaler" },
  "serving/cmd/queue": { program: "knative-queue" },
  "katib-controller": { program: "katib-controller" },
  "katib-db-manager": { program: "katib-db-manager" },
  "katib-ui": { program: "katib-ui" },
  "suggestion-goptuna": { program: "suggestion-goptuna" },
  "file-metrics-collector": { program: "file-metrics-collector" },
  "spark-operator/controller": { program: "spark-operator", supply: supplySparkSubmit },
};

function realProgramFor(image, programs, moreImages) {
  const path = `/${image.replace(/(:[^/]*)?(@.*)?$/, "")}`;
  const entry = Object.entries({ ...IMAGES, ...moreImages }).find(([end]) => path.endsWith(`/${end}`))?.[1];
  const minor = image.match(/:v(\d+\.\d+)/)?.[1];
  const versions = programs.filter((name) => name.replace(/-\d+\.\d+$/, "") === entry?.program);
  const program = versions.find((name) => name.endsWith(`-${minor}`)) ?? versions[0];
  return program && { file: `${BIN}/${program}`, ...entry };
}

function standIn(container, name, usualPorts, tlsWait) {
  const ports = (container.ports ?? []).map((port) => port.containerPort);
  for (const key of ["readinessProbe", "livenessProbe", "startupProbe"]) {
    const check = container[key]?.httpGet ?? container[key]?.tcpSocket;
    if (!check) delete container[key];
    else if (typeof check.port === "number") ports.push(check.port);
  }
  ports.push(...usualPorts);
  delete container.lifecycle;
  container.command = [`${BIN}/stand-in`];
  container.args = [
    `-name=${name}`,
    `-ports=${ports}`,
    `-mounts=${(container.volumeMounts ?? []).map((mount) => mount.mountPath)}`,
    `-tls-wait=${tlsWait}`,
  ];
}

/** The CNI's installer writes into the sandbox's own folders. No other pod may see the machine's files. */
function confineHostPaths(spec, dir, programs) {
  if (spec.containers[0].name === "install-cni" && programs.includes("install-cni")) {
    const folders = { "cni-bin-dir": `${dir}/cni-bin`, "cni-net-dir": `${dir}/net.d` };
    for (const volume of spec.volumes) if (folders[volume.name]) volume.hostPath.path = folders[volume.name];
    return;
  }
  const names = (spec.volumes ?? []).filter((volume) => volume.hostPath).map((volume) => volume.name);
  spec.volumes = spec.volumes?.filter((volume) => !names.includes(volume.name));
  for (const container of [...(spec.initContainers ?? []), ...spec.containers])
    container.volumeMounts = container.volumeMounts?.filter((mount) => !names.includes(mount.name));
}

/** Makes every container of a pod run a supplied program, one of `programs`, the real busybox, or the stand-in. */
function rewritePod(spec, { dir, programs, supplied, moreImages, tlsWaitOf = () => "0s" }) {
  confineHostPaths(spec, dir, programs);
  // Webhooks listen on these without declaring them. The first container's stand-in leaves a real program its own.
  const taken = spec.containers
    .filter(({ image }) => suppliedFor(image, supplied) ?? realProgramFor(image, programs, moreImages))
    .flatMap(({ ports = [] }) => ports.map(({ containerPort }) => containerPort));
  const usualPorts = [4443, 8443, 9443].filter((port) => !taken.includes(port));
  for (const container of [...(spec.initContainers ?? []), ...spec.containers]) {
    const { image } = container;
    // A name that no runtime accepts is left for the kubelet to refuse.
    if (image === IMAGE || /[A-Z\s]/.test(image.replace(/:[^/]*$/, ""))) continue;
    const name = image.replace(/@.*/, "").split("/").pop().replace(/:.*/, "");
    const [own, real] = [suppliedFor(image, supplied), realProgramFor(image, programs, moreImages)];
    const runsToCompletion = spec.initContainers?.includes(container) && container.restartPolicy !== "Always";
    Object.assign(container, { image: IMAGE, imagePullPolicy: "Never", resources: {}, workingDir: undefined });
    if (name === "seaweedfs")
      container.env = [...(container.env ?? []), { name: "SANDBOX_WEED", value: own ?? `${BIN}/weed` }];
    if (own) runSupplied(container, own);
    else if (real && container.command?.[0] === "sh") continue;
    else if (real) {
      container.command = [real.file, ...(container.command ?? []).slice(1)];
      container.env = [
        ...(container.env ?? []),
        ...Object.entries(real.env ?? {}).map(([name, value]) => ({ name, value })),
      ];
      real.supply?.(container, supplied);
    } else if (name === "busybox" && container.command) continue;
    else if (runsToCompletion) Object.assign(container, { command: ["true"], args: undefined });
    else standIn(container, name, container === spec.containers[0] ? usualPorts : [], tlsWaitOf(name));
  }
  return spec;
}

module.exports = { BIN, IMAGE, rewritePod };
