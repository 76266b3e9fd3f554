// Plans COPIES renamed copies of the platform, and prints the time and the memory that the plan holds.
//
//   node --expose-gc --import tsx test/bench/scale.ts COPIES SETTINGS_JSON
import { CATALOG } from "../../src/components";
import { composePlatform } from "../../src/components/kubeflow/blueprint";
import { isCrd } from "../../src/manifest";
import { editStrings } from "../../src/manifest/walk";
import { plan } from "../../src/plan/planner";

const { steps } = composePlatform({ ...JSON.parse(process.argv[3]), crdDescriptions: false }, "bench").blueprint.plan;
const originals = steps.map(({ object, component }) => ({ object, component }));
const named = (test) =>
  new Set(originals.filter(({ object }) => test(object)).map(({ object }) => object.metadata.name));
const namespaces = named(({ kind }) => kind === "Namespace");
const clusterScoped = named(({ metadata }) => !metadata.namespace);

/** A further tenant's objects, in namespaces of their own. CRDs and webhooks stay shared, as on one cluster. */
function copy(suffix) {
  const isShared = ({ object }) => isCrd(object) || object.webhooks;
  const text = JSON.stringify(originals.filter((entry) => !isShared(entry)));
  const entries = JSON.parse(
    text.replace(
      /\/aggregate-to-[\w-]+|serving\.knative\.dev\/controller|duck\.knative\.dev\/addressable/g,
      `$&-${suffix}`,
    ),
  );
  editStrings(entries, (text, key) => (key === "namespace" && namespaces.has(text) ? `${text}-${suffix}` : text));
  for (const entry of entries) {
    const { metadata, roleRef } = entry.object;
    if (!metadata.namespace || metadata.namespace === "kube-system") metadata.name += `-${suffix}`;
    if (roleRef?.kind === "ClusterRole" && clusterScoped.has(roleRef.name)) roleRef.name += `-${suffix}`;
    entry.component += `-${suffix}`;
  }
  return entries;
}

const wanted = originals.length * Number(process.argv[2]);
const objects = [...originals];
for (let suffix = 1; objects.length < wanted; suffix++) objects.push(...copy(suffix).slice(0, wanted - objects.length));

const measure = () => {
  global.gc!();
  const [heap, began] = [process.memoryUsage().heapUsed, performance.now()];
  const result = plan({ objects, facts: CATALOG.facts });
  const milliseconds = performance.now() - began;
  global.gc!();
  return { milliseconds, bytes: process.memoryUsage().heapUsed - heap, objects: result.steps.length };
};
const runs = Array.from({ length: 7 }, measure).slice(2);
const median = (key) => runs.map((run) => run[key]).sort((left, right) => left - right)[2];
console.log(JSON.stringify({ objects: runs[0].objects, milliseconds: median("milliseconds"), bytes: median("bytes") }));
