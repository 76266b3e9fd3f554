import { Kinds } from "../manifest/kinds";
import type { Loose, Manifest } from "../manifest/manifest";
import type { Connection, Reply } from "./connection";

export type Kind = Pick<Manifest, "apiVersion" | "kind"> & { plural?: string };

export class ApiError extends Error {
  constructor(readonly reply: Reply) {
    super(reply.body?.message ?? `HTTP ${reply.status}`);
  }
}

const METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

export const CRD: Kind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

export function core(kind: string): Kind {
  return { apiVersion: "v1", kind };
}

export function named(kind: Kind, name: string, namespace?: string): Manifest {
  return { ...kind, metadata: { name, namespace } };
}

/** The kind that a live or declared definition serves. */
export function kindOf({ spec }: Manifest): Kind {
  const version =
    spec.versions.find((each: Loose) => each.storage && each.served) ??
    spec.versions.find((each: Loose) => each.served);
  return { apiVersion: `${spec.group}/${version?.name}`, kind: spec.names.kind, plural: spec.names.plural };
}

export function conditionOf(object: Loose, type: string): Loose {
  return object?.status?.conditions?.find((condition: Loose) => condition.type === type);
}

export const FIELD_MANAGER = "pulumi-kubeflow";

/** Reads objects, and sends dry runs. */
export class Cluster {
  constructor(
    readonly connection: Connection,
    private readonly kinds = new Kinds([]),
  ) {}

  collectionPath(kind: Kind, namespace?: string): string {
    const root = kind.apiVersion === "v1" ? "/api/v1" : `/apis/${kind.apiVersion}`;
    return `${root}${namespace ? `/namespaces/${namespace}` : ""}/${kind.plural ?? this.kinds.pluralOf(kind)}`;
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

  get(object: Manifest): Promise<Manifest | undefined> {
    return this.read(this.pathOf(object));
  }

  /** Empty if the kind is not served. */
  async list(kind: Kind, namespace?: string, query: Record<string, string> = {}, accept?: string): Promise<Manifest[]> {
    const list = await this.read(`${this.collectionPath(kind, namespace)}?${new URLSearchParams(query)}`, accept);
    return (list?.items ?? []).map((item: Manifest) => ({ ...item, apiVersion: kind.apiVersion, kind: kind.kind }));
  }

  /** Only `metadata` comes back: no Secret's content, and none of a CRD's bulk. */
  listMetadata(kind: Kind, namespace?: string, query?: Record<string, string>): Promise<Manifest[]> {
    return this.list(kind, namespace, query, METADATA);
  }

  dryRun(object: Manifest): Promise<Reply> {
    return this.connection.send(`${this.collectionPath(object, object.metadata.namespace)}?dryRun=All`, {
      method: "POST",
      body: object,
    });
  }

  /** Like `dryRun`, for an object that may exist. */
  dryApply(object: Manifest): Promise<Reply> {
    return this.connection.send(`${this.pathOf(object)}?dryRun=All&force=true&fieldManager=${FIELD_MANAGER}`, {
      method: "PATCH",
      body: object,
      headers: { "content-type": "application/apply-patch+yaml" },
    });
  }
}
