import type { Blueprint } from "../../blueprint/blueprint";
import type { BuildResult } from "../../blueprint/spec";
import { type Cluster, conditionOf, CRD, named } from "../../cluster/cluster";
import { fingerprint, type Manifest, PREFIX } from "../../manifest";

/** On the pod template, so that a change restarts Kueue. */
export const REVISION = `${PREFIX}/integrations-revision`;

/** Whether Kueue can queue one kind of job. */
export interface IntegrationCondition {
  /** True when the integration is on and all of its CRDs are established. */
  status: boolean;
  /** `NotChecked` means that the library could not ask the cluster, as with `gates: false`. */
  reason: "Available" | "CrdsMissing" | "NotEnabled" | "NotChecked";
  /** The CRDs that are not established. */
  missingCrds: string[];
}

export interface Observation {
  conditions: Record<string, IntegrationCondition>;
  /** For each available integration, a fingerprint that changes when any of its CRDs is created anew. */
  arrivals: Record<string, string>;
}

export function withDisabled(watched: readonly Integration[]): Integration[] {
  return [...INTEGRATIONS.filter(({ name }) => !watched.some((each) => each.name === name)), ...watched];
}

/** `isLeaving` tells which live CRDs of a disabled integration the present run will delete. */
export async function observeIntegrations(
  cluster: Cluster,
  watched: readonly Integration[],
  isLeaving: (crd: Manifest) => boolean = () => false,
): Promise<Observation> {
  const observation: Observation = { conditions: {}, arrivals: {} };
  for (const integration of withDisabled(watched)) {
    const { name, crds, frameworks } = integration;
    const isOn = watched.includes(integration);
    const live = await Promise.all(crds.map((crd) => cluster.get(named(CRD, crd))));
    const isUsable = (crd?: Manifest): boolean =>
      crd !== undefined &&
      conditionOf(crd, "Established")?.status === "True" &&
      !crd.metadata.deletionTimestamp &&
      (isOn || !isLeaving(crd));
    const missingCrds = crds.filter((_, at) => !isUsable(live[at]));
    const status = isOn && missingCrds.length === 0;
    observation.conditions[name] = {
      status,
      reason: status ? "Available" : isOn ? "CrdsMissing" : "NotEnabled",
      missingCrds,
    };
    if (status) observation.arrivals[name] = fingerprint([frameworks, live.map((crd) => crd?.metadata.uid)]);
  }
  return observation;
}

/** What Kueue's Deployment remembers between runs. */
export interface Roll {
  /** On the Deployment: the integrations that were available at the last run. */
  arrivals: Record<string, string>;
  /** On the pod template, so that a new value restarts the pod. */
  revision: string;
}

/** The revision moves only when an integration is available that was not, or not with these CRDs, at the last run. */
export function nextRoll(previous: Roll | undefined, arrivals: Record<string, string>): Roll {
  const hasArrival = Object.entries(arrivals).some(([name, mark]) => previous?.arrivals[name] !== mark);
  return {
    arrivals,
    revision: previous && !hasArrival ? previous.revision : fingerprint([previous?.revision, arrivals]),
  };
}

/** A job kind that Kueue can queue once all of its CRDs are established. */
export interface Integration {
  readonly name: string;
  readonly frameworks: readonly string[];
  readonly crds: readonly string[];
}

function kinds(name: string, group: string, queued: string[], supporting: string[] = []): Integration {
  return {
    name,
    frameworks: queued.map((kind) => `${group}/${kind}`),
    crds: [...queued, ...supporting].map((kind) => `${kind}s.${group}`),
  };
}

/** What each component offers to Kueue, by the component's key. */
export const INTEGRATIONS: readonly Integration[] = [
  kinds("jobset", "jobset.x-k8s.io", ["jobset"]),
  kinds("trainer", "trainer.kubeflow.org", ["trainjob"], ["trainingruntime", "clustertrainingruntime"]),
  kinds("kuberay", "ray.io", ["rayjob", "raycluster", "rayservice"]),
  // Not MPIJob: this operator serves it as v1, and Kueue watches v2beta1.
  kinds("trainingOperator", "kubeflow.org", ["jaxjob", "paddlejob", "pytorchjob", "tfjob", "xgboostjob"]),
];

export interface KueueResult extends BuildResult {
  readonly watches?: readonly Integration[];
  /** Kueue's Deployment. Patches and transforms change it in place, so its step holds this very object. */
  readonly manager?: Manifest;
}

/** The integrations that a blueprint's Kueue watches. Undefined unless it builds Kueue. */
export function watchedIn({ results }: Blueprint): readonly Integration[] | undefined {
  const result: KueueResult | undefined = results.get("kueue");
  return result?.watches;
}
