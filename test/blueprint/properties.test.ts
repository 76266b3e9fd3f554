import fc from "fast-check";
import { expect, test } from "vitest";
import { faultsOf } from "../../src/validate/faults";
import { KubeflowError } from "../../src/errors";
import { idOf } from "../../src/manifest/identity";
import { podTemplateOf } from "../../src/manifest/pods";
import { configs } from "../support/configs";
import { mentions, platform } from "../support/platform";
import { HAS_UPSTREAM } from "../support/upstream";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 30);

/** Whatever still has a default that one of these settings replaces. */
function leftovers({ gateway, images, clusterDomain, scheduling, storage, components, highAvailability }, all) {
  const objects = all.filter(({ kind }) => kind !== "CustomResourceDefinition");
  const lacking = (setting, kinds, has) =>
    objects.filter((each) => setting && kinds.test(each.kind) && !has(each)).map((each) => `${setting} ${idOf(each)}`);
  const pod = (each) => podTemplateOf(each).spec;
  const workloads = /^(Deployment|StatefulSet|DaemonSet|Job)$/;
  const texts = [
    [gateway?.name, /kubeflow-gateway/],
    [gateway?.namespace, /kubeflow[./](kubeflow-gateway|edge)/],
    [clusterDomain, /cluster\.local/],
    [images?.registry, /(?<!https?:\/\/[\w.]*)\b(ghcr|gcr|quay|docker|nvcr)\.io\/|registry\.k8s\.io/],
    [components?.dex?.users, /user@example\.com/],
    [components?.istio?.existing, /\.istio-system\b|\/istio-system\//],
  ];
  return [
    ...texts.flatMap(([setting, pattern]) => (setting ? mentions(objects, pattern) : [])),
    ...lacking(images?.pullSecrets, workloads, (each) => pod(each).imagePullSecrets?.length),
    ...lacking(scheduling?.tolerations, workloads, (each) => pod(each).tolerations?.length),
    ...lacking(scheduling?.nodeSelector, /^(Deployment|StatefulSet)$/, (each) => pod(each).nodeSelector?.pool),
    ...lacking(highAvailability, workloads, (each) =>
      pod(each).containers.every(({ resources }) => resources?.requests?.cpu),
    ),
    ...lacking(storage, /^PersistentVolumeClaim$/, ({ spec }) => spec.storageClassName === storage.className),
    ...lacking(gateway?.hostname?.includes("example"), /^VirtualService$/, ({ spec }) => !spec.hosts.includes("*")),
  ];
}

test.skipIf(!HAS_UPSTREAM)(
  "any config is refused by name, or gives a sound platform with no default left behind",
  () => {
    let rendered = 0;
    const holds = (config) => {
      let result;
      try {
        result = platform(config);
      } catch (error) {
        expect(error).toBeInstanceOf(KubeflowError);
        const [, setting] = /^\s*(\w+)[\w.[\]]*: /m.exec((error as Error).message) ?? [];
        return void expect([...Object.keys(config), "gateway", "trustedCa"]).toContain(setting);
      }
      rendered++;
      expect([...faultsOf(result.blueprint), ...leftovers(config, result.objects)]).toEqual([]);
    };
    fc.assert(fc.property(configs, holds), { seed: 13, numRuns: RUNS, endOnFailure: true });
    expect(rendered).toBeGreaterThan(RUNS / 2);
  },
  RUNS * 10_000,
);
