import { expect } from "vitest";
import { type PodSource, visitPodSources } from "../../src/manifest";

export const ENFORCE = "pod-security.kubernetes.io/enforce";
export const RESTRICTED_PROFILE = { name: "strict", owner: "user@example.com", labels: { [ENFORCE]: "restricted" } };

/** The pod of a notebook from the form, which has no security context but the group that its controller adds. */
const NOTEBOOK = {
  securityContext: { fsGroup: 100 },
  containers: [{ name: "notebook", image: "ghcr.io/kubeflow/kubeflow/notebook-servers/jupyter-scipy:v1.10.0" }],
};

/** The pod of a notebook, and of each template among these objects, by where it comes from. */
export function podsOfTemplates(objects): [string, any][] {
  const found: [string, any][] = [["a notebook", structuredClone(NOTEBOOK)]];
  for (const object of objects) {
    const note = ({ spec, containers, isWorkload }: PodSource) => {
      const { securityContext, initContainers } = spec ?? {};
      const pod = { securityContext, initContainers, containers: spec?.containers ?? containers };
      if (!isWorkload) found.push([`${object.kind}/${object.metadata.name}`, JSON.parse(JSON.stringify(pod))]);
    };
    visitPodSources(object, note);
  }
  return found;
}

/**
 * Has an editor send the pod of each shipped template, as a dry run. `strict` is a profile that is declared `restricted`,
 * and `plain` an ordinary one. The webhook must be the real program, so `node` must be among the supplied ones.
 */
export async function expectRestrictedAdmits(lab, strict, plain) {
  expect((await lab.get(`namespace ${strict}`)).metadata.labels[ENFORCE]).toBe("restricted");
  const send = (namespace, { securityContext, initContainers, containers }) => {
    // Pod Security reads no more of a container than this, and the rest has blanks that a controller fills.
    const bare = (list) => list?.map(({ name, image, securityContext }) => ({ name, image, securityContext }));
    const spec = { securityContext, initContainers: bare(initContainers), containers: bare(containers) };
    const editor = `--as=system:serviceaccount:${namespace}:default-editor`;
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "trial-run", namespace }, spec };
    return lab.tryKubectl(["create", editor, "--dry-run=server", "-o=json", "-f-"], pod);
  };
  const templates = [
    ...(await lab.list("clustertrainingruntimes,clusterservingruntimes,clusterstoragecontainers")),
    await lab.get("configmap trial-templates -n kubeflow"),
  ];
  const pods = podsOfTemplates(templates);
  expect(pods.map(([id]) => id)).toContain("ClusterTrainingRuntime/torch-distributed");
  for (const [id, spec] of pods) {
    const { status, stderr } = await send(strict, spec);
    expect(status, `${id}: ${stderr}`).toBe(0);
  }
  const asRoot = await send(strict, { ...NOTEBOOK, initContainers: undefined, securityContext: { runAsUser: 0 } });
  expect(asRoot.stderr).toContain("violates PodSecurity");
  const { stdout, stderr } = await send(plain, { ...NOTEBOOK, initContainers: undefined });
  const notebook = JSON.parse(stdout || "{}").spec?.containers.find(({ name }) => name === "notebook");
  expect(notebook, stderr).toBeDefined();
  expect(notebook.securityContext).toBeUndefined();
}
