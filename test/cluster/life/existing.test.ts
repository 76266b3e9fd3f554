import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { labIn, startingPoint } from "../../rig/world";
import { installByLoop, MESH } from "../../support/by-kubectl";
import { refusalOf } from "../../support/refusal";
import { fileOf, succeed } from "../../support/run";
import { only } from "../../support/upstream";

const lab = labIn("life");
const apps = {
  gateway: true,
  dex: true,
  oauth2Proxy: true,
  katib: true,
  profiles: { profiles: [{ name: "team", owner: "user@example.com", contributors: [{ email: "bo@example.com" }] }] },
};
const stack = {
  components: only({ certManager: { existing: {} }, istio: { existing: {} }, ...apps }),
  gateway: {
    name: "edge",
    namespace: "entrance",
    hostname: "ml.example.com",
    tls: { issuer: { name: "kubeflow-self-signing-issuer" } },
  },
  images: { registry: "reg.local:5000/kf" },
  clusterDomain: "corp.internal",
  protectData: false,
  crdDescriptions: false,
};

/** Everything that kubectl applied, as it stands, without what controllers keep changing. */
async function theirs() {
  const kinds =
    "namespaces,crds,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,configmaps,services,deployments,daemonsets,networkpolicies,mutatingwebhookconfigurations,validatingwebhookconfigurations,authorizationpolicies,gateways,sidecars";
  const items = (await lab.list(`${kinds} --all-namespaces --show-managed-fields`)).filter(({ metadata }) =>
    metadata.managedFields?.some(({ manager }) => manager === "kubectl"),
  );
  return items.map(
    ({ status: _status, metadata: { resourceVersion: _version, managedFields, ...metadata }, ...rest }) => ({
      ...rest,
      metadata,
      ours: managedFields.some(({ manager }) => manager.includes("pulumi")),
    }),
  );
}

/** Somebody else's cert-manager and Istio. */
const meshed = startingPoint(async () => {
  await lab.from();
  await installByLoop(lab, MESH, (document) => !/^ {2}namespace: kubeflow$|^kind: ClusterIssuer$/m.test(document));
});

/** The mesh's owner has added the policies that `render` writes for it. It gives what that owner had before the install. */
const installed = startingPoint(async () => {
  await lab.from(meshed);
  lab.configure(stack);
  await succeed(lab.command("render", "--out", "waves"));
  const policies = parseAllDocuments(readFileSync(join(lab.project, "waves/mesh-owner/policies.yaml"), "utf8"));
  await lab.apply(policies.map((each) => each.toJS()).filter(({ metadata }) => metadata.namespace === "istio-system"));
  return { before: await theirs(), output: (await lab.up()).output };
});

test("doctor reports every problem at once, each with its fix, and up writes nothing", async () => {
  await lab.from(meshed);
  await lab.kubectl("annotate storageclass standard storageclass.kubernetes.io/is-default-class-");
  lab.configure({ components: only({ certManager: true, istio: true, ...apps }) });
  const { status, stdout } = await lab.command("doctor", "--json");
  const errors = JSON.parse(stdout).findings.filter(({ severity }) => severity === "error");
  expect(status).toBe(1);
  expect(errors.map(({ check }) => check)).toEqual(["storage", "ownership", "ownership", "ownership"]);
  expect(errors.map(({ fix }) => fix).join()).toContain("components.certManager: { existing: {} }");
  expect(await refusalOf(lab)).toMatch(/nothing was written[^]*no default storage class[^]*somebody else made/);
});

test("doctor names the rights that a user lacks", async () => {
  await lab.from(meshed);
  lab.configure(stack);
  const kubeconfig = JSON.parse(await lab.kubectl("config view --raw -o json"));
  kubeconfig.users[0].user.token = (await lab.kubectl("create token default")).trim();
  const { status, stdout } = await lab.command("doctor", "--kubeconfig", fileOf(kubeconfig));
  expect(status).toBe(1);
  expect(stdout).toMatch(/lacks rights on .*customresourcedefinitions.apiextensions.k8s.io \(get, list, watch, create/);
});

test("nothing is written until the mesh's owner has made the gateway require a login", async () => {
  await lab.from(meshed);
  expect(await refusalOf(lab, stack)).toMatch(/would require no login, because the cluster lacks .*require-jwt/);
});

test("installs over them on a custom gateway, host, registry and domain, with no failed write", async () => {
  const { output } = await lab.from(installed);
  expect(lab.failedWrites()).toEqual([]);
  expect(await lab.uninjectedPods()).toEqual([]);
  expect(output).toMatch(/its owner must add[^]*extensionProviders[^]*action: CUSTOM/);
  const inMesh = lab.writes().filter(({ namespace }) => namespace === "istio-system");
  expect(inMesh.filter(({ apiGroup }) => apiGroup === "security.istio.io")).toEqual([]);
  expect((await lab.get("virtualservice katib-ui -n kubeflow")).spec).toMatchObject({
    gateways: ["entrance/edge"],
    hosts: ["ml.example.com"],
  });
  expect(await lab.get("secret edge-tls -n istio-system")).toBeTruthy();
  const bindings = await lab.list("rolebindings -n team");
  expect(bindings.filter(({ metadata }) => metadata.name.startsWith("user-"))).toHaveLength(1);
  expect((await lab.outputs()).url).toBe("https://ml.example.com");
});

test("after a destroy the cert-manager and the Istio are unchanged", async () => {
  const { before } = await lab.from(installed);
  await lab.destroy();
  expect(before.length).toBeGreaterThan(90);
  expect(await theirs()).toEqual(before);
});

test("a cluster that does not exist yet does not fail a preview", async () => {
  await lab.from();
  lab.configure(stack);
  lab.useProgram(`new kf.Kubeflow("ml", { ...kf.argsFromConfig(), kubeconfig: pulumi.output(pulumi.unknown) });`);
  expect((await succeed(lab.pulumi("preview"))).output).toContain("Deployment/kubeflow/katib-controller");
});
