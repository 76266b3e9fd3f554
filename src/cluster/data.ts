import { type Blueprint, ownObjects } from "../blueprint/blueprint";
import { groupBy, idOf, type Manifest, unique } from "../manifest";
import { type Cluster, core } from "./cluster";
import { listAround } from "./inventory";

/** Something that a new install could not make again, and that a backup must therefore hold. */
export interface Held {
  id: string;
  holds: string;
  /** For a claim: its PersistentVolume and its size, once it is bound. */
  volume?: string;
  size?: string;
}

export async function dataOf(cluster: Cluster, blueprint: Blueprint): Promise<Held[]> {
  const { catalog, credentials, plan, results } = blueprint;
  const kinds = Object.keys(catalog.facts.namespaceMakers).map((name) => name.split("/"));
  const makers = (
    await Promise.all(kinds.map(([group, kind]) => cluster.listMetadata({ apiVersion: `${group}/v1`, kind })))
  ).flat();
  const namespaces = unique([
    ...ownObjects(blueprint).flatMap(({ kind, metadata }) =>
      kind === "Namespace" ? metadata.name : kind === "PersistentVolumeClaim" ? (metadata.namespace ?? []) : [],
    ),
    ...makers.map(({ metadata }) => metadata.name),
  ]);
  const listed = await listAround(namespaces, (name) => cluster.list(core("PersistentVolumeClaim"), name));
  const byNamespace = groupBy(listed, ({ metadata }) => metadata.namespace ?? "");
  const claims = namespaces.flatMap((name) => byNamespace.get(name) ?? []);
  const describe = (claim: Manifest): Held => {
    const [own] = plan.index.get("", claim.kind, claim.metadata.namespace, claim.metadata.name);
    const holds = own ? `the data of ${plan.index.ownerOf(own).component}` : "a user's files";
    return { id: idOf(claim), holds, volume: claim.spec.volumeName, size: claim.status?.capacity?.storage };
  };
  // A server keeps its credentials on its volume, so a restored one opens only with the same.
  const keys = groupBy(
    credentials.filter(({ server }) => server),
    ({ secret }) => idOf(secret),
  );
  return [
    ...claims.map(describe),
    ...[...keys].map(([id, [{ component }]]) => ({ id, holds: `the key to the data of ${component}` })),
    ...makers.map((maker) => ({ id: idOf(maker), holds: "a user's namespace, and all that is in it" })),
    ...[...results].flatMap(([component, { externalData = [] }]) =>
      externalData.map((id) => ({ id, holds: `the data of ${component}, outside the cluster` })),
    ),
  ];
}
