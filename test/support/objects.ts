/** Small hand-made objects. `rest` is merged in at the top level. */
export function object(apiVersion, kind, id, rest: any = {}) {
  const [name, namespace] = id.split("/").reverse();
  return { apiVersion, kind, ...rest, metadata: { name, ...(namespace && { namespace }), ...rest.metadata } };
}

export const core = (kind, id, rest = {}) => object("v1", kind, id, rest);
export const namespace = (name, labels = {}) => core("Namespace", name, { metadata: { labels } });
export const service = (id) => core("Service", id, { spec: { selector: { app: id.split("/")[1] } } });
export const certManager = (kind, id, spec) => object("cert-manager.io/v1", kind, id, { spec });
export const widget = (id, rest = {}) => object("example.com/v1", "Widget", id, rest);

export const claim = (id) =>
  core("PersistentVolumeClaim", id, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });

export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

export function deployment(id, pod = {}, labels = {}) {
  const app = { app: id.split("/")[1] };
  const template = {
    metadata: { labels: { ...app, ...labels } },
    spec: { containers: [{ name: "main", image: "example.com/main:1" }], ...pod },
  };
  return object("apps/v1", "Deployment", id, { spec: { selector: { matchLabels: app }, template } });
}

export function definition(kind = "Widget", spec = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${plural}.example.com`, {
    spec: { group: "example.com", scope: "Namespaced", names: { kind, plural }, versions, ...spec },
  });
}

/** An account with a cluster role and its binding, all called `name`. */
export function access(id, rules = []) {
  const [home, name] = id.split("/");
  const rbac = "rbac.authorization.k8s.io/v1";
  const subjects = [{ kind: "ServiceAccount", name, namespace: home }];
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name };
  return [
    core("ServiceAccount", id),
    object(rbac, "ClusterRole", name, { rules }),
    object(rbac, "ClusterRoleBinding", name, { roleRef, subjects }),
  ];
}

/** A webhook on `group/resource` that the Service `backend` serves. It has its CA unless `settings` take it away. */
export function webhook(
  name,
  backend,
  target,
  { kind = "Validating", caBundle = "Q0E=", annotations = undefined, ...settings }: any = {},
) {
  const [[home, serviceName], [group, resource]] = [backend.split("/"), target.split("/")];
  const rules = [{ apiGroups: [group], apiVersions: ["*"], operations: ["CREATE"], resources: [resource] }];
  const webhooks = [
    {
      name: `${name}.example.com`,
      clientConfig: { caBundle, service: { namespace: home, name: serviceName } },
      rules,
      ...settings,
    },
  ];
  return object("admissionregistration.k8s.io/v1", `${kind}WebhookConfiguration`, name, {
    metadata: { annotations },
    webhooks,
  });
}
