import { crdVersionsOf, groupOf, isBuiltIn, Kinds } from "../manifest";
import type { Kind, Loose, Manifest, V1Condition } from "../manifest";
import { Redactor } from "../redaction";
import { type Connection, NoAnswer, type Reply } from "./connection";

export class ApiError extends Error {
  constructor(readonly reply: Reply) {
    super(reply.body?.message ?? `HTTP ${reply.status}`);
  }
}

const METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

function noApiServer(path: string): NoAnswer {
  return new NoAnswer(`its answer to ${path} is not that of a Kubernetes API server`);
}

export const CRD: Kind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

export function core(kind: string): Kind {
  return { apiVersion: "v1", kind };
}

export function named(kind: Kind, name: string, namespace?: string): Manifest {
  return { ...kind, metadata: { name, namespace } };
}

/** The kind that a live or declared CRD serves. */
export function kindOf(crd: Manifest): Kind {
  const { spec } = crd;
  const served = crdVersionsOf(crd).filter((each) => each.served);
  const version = served.find((each) => each.storage) ?? served.at(0);
  return { apiVersion: `${spec.group}/${version?.name}`, kind: spec.names.kind, plural: spec.names.plural };
}

export function conditionOf(object: Manifest | undefined, type: string): V1Condition | undefined {
  return object?.status?.conditions?.find((condition: V1Condition) => condition.type === type);
}

export const FIELD_MANAGER = "pulumi-kubeflow";

/** Reads objects, sends dry runs, and makes the few writes that are not Pulumi's. */
export class Cluster {
  /** What the API server says of kinds whose CRDs are not at hand, by `<group>/<Kind>`. */
  private readonly discovered = new Map<string, { name: string; namespaced: boolean }>();

  /** `redactor` is told of every Secret that is read, since a log or a message may repeat its values. */
  constructor(
    readonly connection: Connection,
    private readonly kinds = new Kinds([]),
    readonly redactor = new Redactor(),
  ) {}

  /** Asks for the plural and the scope of each custom kind whose CRD is not at hand. */
  async discover(objects: readonly Manifest[]): Promise<void> {
    const unknown = objects.filter((object) => !isBuiltIn(object) && !this.kinds.crdOf(object));
    for (const apiVersion of new Set(unknown.map((object) => object.apiVersion))) {
      for (const resource of (await this.read(`/apis/${apiVersion}`))?.resources ?? [])
        if (!resource.name.includes("/")) this.discovered.set(`${groupOf({ apiVersion })}/${resource.kind}`, resource);
    }
  }

  /** The object without its namespace, if its kind has turned out to have none. */
  scoped(object: Manifest): Manifest {
    const { namespace, ...metadata } = object.metadata;
    return namespace && this.discoveryOf(object)?.namespaced === false ? { ...object, metadata } : object;
  }

  pluralOf(kind: Kind): string {
    return kind.plural ?? this.discoveryOf(kind)?.name ?? this.kinds.pluralOf(kind);
  }

  collectionPath(kind: Kind, namespace?: string): string {
    const root = kind.apiVersion === "v1" ? "/api/v1" : `/apis/${kind.apiVersion}`;
    const isNamespaced = namespace && this.discoveryOf(kind)?.namespaced !== false;
    return `${root}${isNamespaced ? `/namespaces/${namespace}` : ""}/${this.pluralOf(kind)}`;
  }

  pathOf(object: Manifest): string {
    return `${this.collectionPath(object, object.metadata.namespace)}/${encodeURIComponent(object.metadata.name)}`;
  }

  /** Undefined if there is nothing at the path. */
  async read(path: string, accept?: string): Promise<Loose> {
    const reply = await this.connection.send(path, { headers: accept ? { accept } : {} });
    if (reply.status >= 300 && reply.status !== 404) throw new ApiError(reply);
    return reply.status === 404 ? undefined : reply.body;
  }

  async get(object: Manifest): Promise<Manifest | undefined> {
    const live: Manifest | undefined = await this.read(this.pathOf(object));
    if (live && !live.metadata) throw noApiServer(this.pathOf(object));
    if (live && object.kind === "Secret") this.redactor.addSecrets([live]);
    return live;
  }

  /** Empty if the cluster does not have the kind. If it has it only in another version, that one is listed. */
  async list(kind: Kind, namespace?: string, query: Record<string, string> = {}, accept?: string): Promise<Manifest[]> {
    const read = (served: Kind): Promise<{ items?: Manifest[] } | undefined> =>
      this.read(`${this.collectionPath(served, namespace)}?${new URLSearchParams(query)}`, accept);
    let list = await read(kind);
    const crd =
      list || isBuiltIn(kind) ? undefined : await this.get(named(CRD, `${this.pluralOf(kind)}.${groupOf(kind)}`));
    if (crd) list = await read(kindOf(crd));
    // Every cluster has the core kinds, and an empty list has `items` too, which may be null.
    if (list ? list.items === undefined : kind.apiVersion === "v1") throw noApiServer(this.collectionPath(kind));
    const items = (list?.items ?? []).map((item) => ({ ...item, apiVersion: kind.apiVersion, kind: kind.kind }));
    if (kind.kind === "Secret") this.redactor.addSecrets(items);
    return items;
  }

  /** Only `metadata` comes back: no Secret's content, and none of a CRD's bulk. */
  listMetadata(kind: Kind, namespace?: string, query?: Record<string, string>): Promise<Manifest[]> {
    return this.list(kind, namespace, query, METADATA);
  }

  /** Changes some fields of an object that a controller made. One that is absent is left so. */
  async merge(object: Manifest, body: object): Promise<void> {
    const headers = { "content-type": "application/merge-patch+json" };
    const reply = await this.connection.send(this.pathOf(object), { method: "PATCH", body, headers });
    if (reply.status >= 300 && reply.status !== 404) throw new ApiError(reply);
  }

  /** Sets some fields by server-side apply, and removes those that this manager set before and now leaves out. */
  async apply(object: Manifest, fieldManager = FIELD_MANAGER): Promise<void> {
    const reply = await this.sendApply(object, { fieldManager });
    if (reply.status >= 300) throw new ApiError(reply);
  }

  /** One that is absent is left so. */
  async delete(object: Manifest): Promise<void> {
    const reply = await this.connection.send(this.pathOf(object), { method: "DELETE" });
    if (reply.status >= 300 && reply.status !== 404) throw new ApiError(reply);
  }

  dryRun(object: Manifest, query: Record<string, string> = {}): Promise<Reply> {
    const parameters = new URLSearchParams({ dryRun: "All", ...query });
    return this.connection.send(`${this.collectionPath(object, object.metadata.namespace)}?${parameters}`, {
      method: "POST",
      body: object,
    });
  }

  /** Like `dryRun`, for an object that may exist. */
  dryApply(object: Manifest): Promise<Reply> {
    return this.sendApply(object, { dryRun: "All", fieldManager: FIELD_MANAGER });
  }

  private sendApply(object: Manifest, query: Record<string, string>): Promise<Reply> {
    return this.connection.send(`${this.pathOf(object)}?${new URLSearchParams({ ...query, force: "true" })}`, {
      method: "PATCH",
      body: object,
      headers: { "content-type": "application/apply-patch+yaml" },
    });
  }

  private discoveryOf(kind: Kind): { name: string; namespaced: boolean } | undefined {
    return this.discovered.get(`${groupOf(kind)}/${kind.kind}`);
  }
}
