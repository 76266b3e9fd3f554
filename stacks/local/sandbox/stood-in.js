// Does for the programs that are stood in for what they would do through the API: publish CAs and rules, and set up
// each Profile's namespace.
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

const WEBHOOKS = "/apis/admissionregistration.k8s.io/v1";
const AS_STAND_IN = "fieldManager=stand-in";

/** Which programs are stood in for, on a node that runs `programs` and those in the folder `supplied`. */
function standInsOf({ programs, supplied, caBundle }) {
  const isReal = ([program, image]) => programs.includes(program) || suppliedFor(image, supplied);
  return {
    caOf: (service) => (service in SELF_CERTIFYING && !isReal(SELF_CERTIFYING[service]) ? caBundle : undefined),
    hasCni: programs.includes("install-cni"),
    hasProfileController: Boolean(suppliedFor("kubeflow/profile-controller", supplied)),
  };
}

/**
 * Returns one round of the work, to be called again and again. `caOf` takes a Service as `name.namespace`, and an object
 * that calls it, and gives the CA that is to be published there, if any.
 */
function actingFor(api, { caOf, hasCni, hasProfileController }) {
  const ownersSeen = new Map();

  async function setUpProfiles() {
    for (const profile of await api.list("/apis/kubeflow.org/v1/profiles")) {
      const [{ uid, name }, owner] = [profile.metadata, profile.spec.owner.name];
      const home = await api.get(`/api/v1/namespaces/${name}`);
      if (home && ownersSeen.get(uid) === owner) continue;
      // Like the real controller, it follows a new owner only once the namespace names that one.
      if (home && ownersSeen.has(uid) && home.metadata.annotations?.owner !== owner) continue;
      if (profile.metadata.deletionTimestamp) continue;
      ownersSeen.set(uid, owner);
      for (const object of objectsOfProfile(profile)) await api.apply(object, AS_STAND_IN);
    }
  }

  /** Istio's CNI marks each pod that it has handed to ztunnel. */
  async function markAmbientPods() {
    const mark = "ambient.istio.io/redirection";
    for (const { metadata } of await api.list("/api/v1/pods?labelSelector=istio.io/dataplane-mode%3Dambient"))
      if (!metadata.annotations?.[mark])
        await api.merge(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`, {
          metadata: { annotations: { [mark]: "enabled" } },
        });
  }

  async function publish(resource, serving) {
    for (const configuration of await api.list(`${WEBHOOKS}/${resource}`)) {
      const patch = (configuration.webhooks ?? []).flatMap(({ name, rules, failurePolicy, clientConfig }, at) => {
        const service = `${clientConfig.service?.name}.${clientConfig.service?.namespace}`;
        const caBundle = serving.includes(service) && caOf(service, configuration);
        const policy = service in SELF_CERTIFYING ? "Fail" : failurePolicy;
        if (!caBundle || (clientConfig.caBundle === caBundle && failurePolicy === policy && rules)) return [];
        const fields = {
          "clientConfig/caBundle": caBundle,
          failurePolicy: policy,
          rules: rules ?? [knativeRule(name)],
        };
        return Object.entries(fields).map(([field, value]) => ({ op: "add", path: `/webhooks/${at}/${field}`, value }));
      });
      if (patch.length) await api.patch(`${WEBHOOKS}/${resource}/${configuration.metadata.name}?${AS_STAND_IN}`, patch);
    }
  }

  return async () => {
    const serving = (await api.list("/api/v1/endpoints"))
      .filter((item) => item.subsets?.some((subset) => subset.addresses))
      .map(({ metadata }) => `${metadata.name}.${metadata.namespace}`);
    for (const kind of ["mutating", "validating"]) await publish(`${kind}webhookconfigurations`, serving);
    const maps = "/api/v1/namespaces/istio-system/configmaps";
    const root = { metadata: { name: "istio-ca-root-cert" } };
    if (serving.includes("istiod.istio-system") && caOf("istiod.istio-system", root))
      if (!(await api.get(`${maps}/${root.metadata.name}`))) await api.create(maps, root);
    const [ztunnel] = hasCni ? [] : await api.list("/apis/apps/v1/daemonsets?fieldSelector=metadata.name%3Dztunnel");
    if (ztunnel?.status.numberReady) await markAmbientPods();
    // The real controller refuses a namespace that it did not make.
    if (serving.includes("profiles-kfam.kubeflow") && !hasProfileController) await setUpProfiles();
    return serving;
  };
}

module.exports = { SELF_CERTIFYING, actingFor, standInsOf };
