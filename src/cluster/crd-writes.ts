import { KubeflowError } from "../errors";
import { idOf, isPlainObject, type Loose, type Manifest } from "../manifest";
import { ApiError, type Cluster, conditionOf, FIELD_MANAGER } from "./cluster";
import type { Reply, Request } from "./connection";
import { never, notYet, OK, type Patience, poll } from "./poll";

/** The managers under which kubectl and the Kubernetes provider write. Controllers' fields are left to them. */
const INSTALLERS = /^(kubectl|pulumi|before-first-apply)/;
/**
 * A busy API server sheds requests, and a controller may write a CRD between our read and our write. The server takes 34 s
 * to give up on a write, so this leaves time for two more attempts.
 */
const WHILE_BUSY: Patience = { seconds: 90 };

async function write(cluster: Cluster, path: string, request: Request): Promise<Manifest> {
  const reply = await cluster.connection.send(path, request);
  if (reply.status >= 300) throw new ApiError(reply);
  return reply.body;
}

function isTransient({ status }: Reply): boolean {
  return [409, 429, 503, 504].includes(status);
}

async function retrying(work: () => Promise<unknown>): Promise<void> {
  let failure: unknown;
  const attempt = (): ReturnType<typeof poll> =>
    work().then(
      () => OK,
      (error: unknown) => {
        failure = error;
        return error instanceof ApiError && isTransient(error.reply) ? notYet("busy") : never("refused");
      },
    );
  if (!(await poll(attempt, WHILE_BUSY)).ok) throw failure;
}

/** A set of fields is a tree of maps, so the union of two is their deep merge. */
function union(left: Loose, right: Loose): Loose {
  if (!isPlainObject(left) || !isPlainObject(right)) return left ?? right;
  return Object.fromEntries(Object.keys({ ...left, ...right }).map((key) => [key, union(left[key], right[key])]));
}

/**
 * The patches that must precede an apply. An apply removes only the fields that its own manager set, so those of an
 * earlier installer are first made ours.
 */
function preparationFor(crd: Manifest, live: Manifest): object[] {
  const all = live.metadata.managedFields ?? [];
  const installers = all.filter(({ manager = "", subresource }) => INSTALLERS.test(manager) && !subresource);
  const ours = { manager: FIELD_MANAGER, operation: "Apply", apiVersion: crd.apiVersion, fieldsType: "FieldsV1" };
  const changes: object[] = [];
  if (installers.some(({ manager, operation }) => manager !== ours.manager || operation !== ours.operation)) {
    const merged = { ...ours, fieldsV1: installers.map(({ fieldsV1 }) => fieldsV1).reduce(union) };
    const value = [merged, ...all.filter((entry) => !installers.includes(entry))];
    changes.push({ op: "replace", path: "/metadata/managedFields", value });
  }
  // The CA that a controller injected would outlive the webhook, and the API server refuses a CA with no webhook.
  if (live.spec.conversion?.webhook && !crd.spec.conversion?.webhook)
    changes.push({ op: "replace", path: "/spec/conversion", value: { strategy: "None" } });
  return changes;
}

/** Creates or updates a CRD by server-side apply, and returns it as the API server stored it. */
export async function applyCrd(cluster: Cluster, crd: Manifest): Promise<Manifest> {
  const path = `${cluster.pathOf(crd)}?fieldManager=${FIELD_MANAGER}`;
  const patch = (type: string, body: unknown, query = ""): Promise<Manifest> =>
    write(cluster, path + query, { method: "PATCH", body, headers: { "content-type": `application/${type}` } });
  let stored = crd;
  await retrying(async () => {
    const live = await cluster.get(crd);
    const changes = live ? preparationFor(crd, live) : [];
    const unchanged = { op: "replace", path: "/metadata/resourceVersion", value: live?.metadata.resourceVersion };
    if (changes.length > 0) await patch("json-patch+json", [unchanged, ...changes]);
    stored = await patch("apply-patch+yaml", crd, "&force=true");
  });
  return stored;
}

/** Resolves once the API server serves the CRD's kind. */
export async function untilEstablished(cluster: Cluster, stored: Manifest, patience: Patience): Promise<void> {
  if (conditionOf(stored, "Established")?.status === "True") return;
  const verdict = await poll(async () => {
    const live = await cluster.get(stored);
    if (conditionOf(live, "Established")?.status === "True") return OK;
    const names = conditionOf(live, "NamesAccepted");
    return names?.status === "False" ? never(`its names are taken: ${names.message}`) : notYet("it is not established");
  }, patience);
  if (!verdict.ok) throw new KubeflowError(`${idOf(stored)} is not served: ${verdict.why}.`);
}

/** Deletes a CRD and waits until it has gone. One with another UID is not the one that was installed, and is left. */
export async function deleteCrd(cluster: Cluster, crd: Manifest, uid: string, patience: Patience): Promise<void> {
  const find = async (): Promise<Manifest | undefined> => {
    const [live] = await cluster.listMetadata(crd, undefined, { fieldSelector: `metadata.name=${crd.metadata.name}` });
    return live?.metadata.uid === uid ? live : undefined;
  };
  await retrying(async () => {
    const live = await find();
    const body = { preconditions: { uid }, propagationPolicy: "Background" };
    if (live && !live.metadata.deletionTimestamp) await write(cluster, cluster.pathOf(crd), { method: "DELETE", body });
  });
  const verdict = await poll(async () => ((await find()) ? notYet("it is still there") : OK), patience);
  if (verdict.ok) return;
  throw new KubeflowError(
    `${idOf(crd)} was not deleted within ${patience.seconds} s: ${verdict.why}.`,
    `Finalizers of its objects may be holding it. List them with \`kubectl get ${crd.metadata.name} --all-namespaces\`.`,
  );
}
