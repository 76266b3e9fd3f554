import { expect, test } from "vitest";
import { core, namespace } from "../../support/objects";
import { PODS } from "../../support/pods";
import { lab } from "./runs";

const LEVELS = ["restricted", "baseline", "privileged"];

test("Kubernetes judges each pod as the Pod Security check does", async () => {
  await lab.from();
  await lab.apply(
    LEVELS.flatMap((level) => [
      namespace(level, { "pod-security.kubernetes.io/enforce": level }),
      core("ServiceAccount", `${level}/own`),
    ]),
  );
  const objects = LEVELS.flatMap((level) =>
    PODS.map(([, , spec], at) =>
      core("Pod", `${level}/${level}-${at}`, { spec: { ...spec, serviceAccountName: "own" } }),
    ),
  );
  const admitted = (await lab.tryKubectl("create --dry-run=server -o name -f -", objects)).stdout.split("\n");
  expect(PODS.map(([name], at) => [name, LEVELS.find((level) => admitted.includes(`pod/${level}-${at}`))])).toEqual(
    PODS.map(([name, level]) => [name, level]),
  );
});
