import { expect, test } from "vitest";
import { labIn } from "../../rig/world";
import { core } from "../../support/objects";
import { rendered } from "../../support/rendered";
import { only } from "../../support/upstream";

const lab = labIn("api");

test("Trainer 2.3 passes the API server's validation, and its pods Pod Security restricted", async () => {
  await lab.from();
  const objects = await rendered({ components: only({ jobset: true, trainer: { version: "2.3" } }) });
  const ofKinds = (...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
  await lab.apply(ofKinds("Namespace", "CustomResourceDefinition", "ServiceAccount"));
  await lab.kubectl("wait crds --all --for=condition=Established");
  const { labels } = (await lab.get("namespace kubeflow-system")).metadata;
  expect(labels["pod-security.kubernetes.io/enforce"]).toBe("restricted");

  const pods = ofKinds("Deployment").map(({ metadata, spec }) =>
    core("Pod", `kubeflow-system/${metadata.name}`, { spec: spec.template.spec }),
  );
  const output = await lab.kubectl("apply --server-side --dry-run=server -f -", [...objects, ...pods]);
  expect(output.trim().split("\n")).toHaveLength(objects.length + 2);
});
