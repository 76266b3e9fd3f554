// Does for the programs that are stood in for what they would do through the API: publish CAs and rules, and set up
// each Profile's namespace.
const { execFile } = require("node:child_process");
const { suppliedFor } = require("./supplied");

// Services whose real programs make their own certificate and publish it in their webhook configurations. Each has the
// program's name in `tools.sh`, and the end of its image's name.
const SELF_CERTIFYING = {
  "istiod.istio-system": ["pilot-discovery", "istio/pilot"],
  "webhook.knative-serving": ["knative-webhook", "serving/cmd/webhook"],
  "net-istio-webhook.knative-serving": [undefined, "net-istio/cmd/webhook"],
  "spark-operator-webhook-svc.kubeflow": ["spark-operator", "spark-operator/controller"],
  "training-operator.kubeflow": ["training-operator", "kubeflow/training-operator"],
};

/** Knative's webhooks give themselves their rules as they start. */
function knativeRule(webhook) {
  const [apiGroups, resources] = webhook.startsWith("config.")
    ? [[""], ["configmaps"]]
    : webhook.includes("istio")
      ? [["apps"], ["deployments"]]
      : [["serving.knative.dev", "autoscaling.internal.knative.dev", "networking.internal.knative.dev"], ["*"]];
  return { operations: ["CREATE", "UPDATE"], apiVersions: ["*"], apiGroups, resources };
}

/** What the profile controller makes, apart from its quota and the rules for probes. It all goes when the Profile does. */
function objectsOfProfile({ apiVersion, kind, metadata: { name, uid }, spec }) {
  const labels = {
    "istio-injection": "enabled",
    "app.kubernetes.io/part-of": "kubeflow-profile",
    "katib.kubeflow.org/metrics-collector-injection": "enabled",
    "pod-security.kubernetes.io/enforce": "baseline",
  };
  const apiGroup = "rbac.authorization.k8s.io";
  const binding = (id, role, subject) => ({
    apiVersion: `${apiGroup}/v1`,
    kind: "RoleBinding",
    metadata: { name: id, namespace: name },
    roleRef: { apiGroup, kind: "ClusterRole", name: role },
    subjects: [subject],
  });
  const asOwner = {
    from: [{ source: { principals: ["*/sa/istio-ingressgateway-service-account"] } }],
    when: [{ key: "request.headers[kubeflow-userid]", values: [spec.owner.name] }],
  };
  return [
    {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: {
        name,
        labels,
        annotations: { owner: spec.owner.name },
        ownerReferences: [{ apiVersion, kind, name, uid }],
      },
    },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default-editor", namespace: name } },
    binding("namespaceAdmin", "kubeflow-admin", { apiGroup, kind: "User", name: spec.owner.name }),
    binding("default-editor", "kubeflow-edit", { kind: "ServiceAccount", name: "default-editor", namespace: name }),
    {
      apiVersion: "security.istio.io/v1beta1",
      kind: "AuthorizationPolicy",
      metadata: { name: "ns-owner-access-istio", namespace: name },
      spec: { rules: [asOwner, { from: [{ source: { namespaces: [name] } }] }] },
    },
  ];
}

/** Returns one round of the work, to be called again and again. */
function actingFor({ dir, programs, supplied, caBundle }) {
  const isReal = ([program, image]) => programs.includes(program) || suppliedFor(image, supplied);
  const kubectl = (args, input) =>
    new Promise((done) => {
      const flags = [`--kubeconfig=${dir}/system.conf`];
      execFile("kubectl", [...flags, ...args], { maxBuffer: 1 << 28 }, (_, out) => done(out))
        .stdin.on("error", () => undefined)
        .end(input);
    });
  const list = async (kinds) => JSON.parse((await kubectl(["get", kinds, "-A", "-ojson"])) || "{}").items ?? [];
  const ownersSeen = new Map();

  async function setUpProfiles() {
    for (const profile of await list("profiles.kubeflow.org")) {
      const [{ uid, name }, owner] = [profile.metadata, profile.spec.owner.name];
      if (ownersSeen.get(uid) === owner) continue;
      // Like the real controller, it follows a new owner only once the namespace names that one.
      const annotated = ["get", "namespace", name, "-ojsonpath={.metadata.annotations.owner}"];
      if (ownersSeen.has(uid) && (await kubectl(annotated)) !== owner) continue;
      ownersSeen.set(uid, owner);
      const objects = { apiVersion: "v1", kind: "List", items: objectsOfProfile(profile) };
      await kubectl(["apply", "--server-side", "--field-manager=stand-in", "-f-"], JSON.stringify(objects));
    }
  }

  /** Istio's CNI marks each pod that it has handed to ztunnel. */
  async function markAmbientPods() {
    for (const { metadata } of await list("pods")) {
      const mark = "ambient.istio.io/redirection";
      if (metadata.labels?.["istio.io/dataplane-mode"] === "ambient" && !metadata.annotations?.[mark])
        await kubectl(["annotate", "pod", metadata.name, "-n", metadata.namespace, `${mark}=enabled`]);
    }
  }

  return async () => {
    const items = await list("mutatingwebhookconfigurations,validatingwebhookconfigurations,endpoints,daemonsets");
    const serving = items
      .filter((item) => item.subsets?.some((subset) => subset.addresses))
      .map(({ metadata }) => `${metadata.name}.${metadata.namespace}`);
    const standIns = serving.filter((name) => name in SELF_CERTIFYING && !isReal(SELF_CERTIFYING[name]));
    for (const { kind, metadata, webhooks = [] } of items) {
      const patch = webhooks.flatMap(({ name, rules, failurePolicy, clientConfig }, at) => {
        const isDone = clientConfig.caBundle === caBundle && failurePolicy === "Fail" && rules;
        if (isDone || !standIns.includes(`${clientConfig.service?.name}.${clientConfig.service?.namespace}`)) return [];
        const fields = {
          "clientConfig/caBundle": caBundle,
          failurePolicy: "Fail",
          rules: rules ?? [knativeRule(name)],
        };
        return Object.entries(fields).map(([field, value]) => ({ op: "add", path: `/webhooks/${at}/${field}`, value }));
      });
      if (patch.length)
        await kubectl([
          "patch",
          kind,
          metadata.name,
          "--type=json",
          "--field-manager=stand-in",
          "-p",
          JSON.stringify(patch),
        ]);
    }
    if (standIns.includes("istiod.istio-system"))
      await kubectl(["-n", "istio-system", "create", "configmap", "istio-ca-root-cert"]);
    const hasZtunnel = items.some(({ metadata, status }) => metadata.name === "ztunnel" && status?.numberReady);
    if (hasZtunnel && !programs.includes("install-cni")) await markAmbientPods();
    // The real controller refuses a namespace that it did not make.
    if (serving.includes("profiles-kfam.kubeflow") && !suppliedFor("kubeflow/profile-controller", supplied))
      await setUpProfiles();
  };
}

module.exports = { SELF_CERTIFYING, actingFor };
