import {
  append,
  cached,
  groupOf,
  keyFor,
  keyOf,
  Kinds,
  mustGet,
  podTemplateOf,
  selects,
  stableName,
} from "../manifest";
import type { AdmissionregistrationV1ServiceReference, Labels, Manifest } from "../manifest";
import type { Facts, Owned, Pattern } from "./model";

export const RBAC = "rbac.authorization.k8s.io";

/** Look-ups over every object that a plan can see. None scans them all, which keeps planning close to linear. */
export class ObjectIndex {
  readonly kinds: Kinds;
  private readonly byKey = new Map<string, Manifest>();
  private readonly owners = new Map<Manifest, Owned>();
  private readonly groups = new Map<string, Manifest[]>();
  private readonly derived = new Map<unknown, unknown>();

  constructor(
    entries: readonly Owned[],
    readonly facts: Facts,
  ) {
    this.kinds = new Kinds(entries.map(({ object }) => object));
    for (const entry of entries) {
      const { object } = entry;
      const { kind, metadata } = object;
      this.byKey.set(keyOf(object), object);
      this.owners.set(object, entry);
      for (const group of [`kind ${kind}`, `in ${metadata.namespace} ${kind}`]) append(this.groups, group, object);
      if (this.hasKnownName(object)) append(this.groups, `named ${kind}/${stableName(object)}`, object);
      if (podTemplateOf(object)) append(this.groups, `pods ${metadata.namespace}`, object);
    }
  }

  /** The object as a list of none or one, which is how rules want it. */
  get(group: string, kind: string, namespace: string | undefined, name: string | undefined): Manifest[] {
    const found = name && this.byKey.get(keyFor(group, kind, namespace, name));
    return found ? [found] : [];
  }

  ownerOf(object: Manifest): Owned {
    return mustGet(this.owners, object);
  }

  /**
   * Components' facts name objects as `Kind/name`. This says whether they apply to this object, or it only shares such
   * a name.
   */
  hasKnownName(object: Manifest): boolean {
    const { namespace } = object.metadata;
    return (
      !this.ownerOf(object).isUsers || namespace === undefined || (this.facts.namespaces ?? []).includes(namespace)
    );
  }

  externals(): Owned[] {
    return [...this.owners.values()].filter(({ external }) => external);
  }

  ofKind(kind: string): Manifest[] {
    return this.groups.get(`kind ${kind}`) ?? [];
  }

  inNamespace(namespace: string | undefined, kind: string): Manifest[] {
    return this.groups.get(`in ${namespace} ${kind}`) ?? [];
  }

  matching(pattern: Pattern): Manifest[] {
    return pattern.endsWith("/*") ? this.ofKind(pattern.slice(0, -2)) : (this.groups.get(`named ${pattern}`) ?? []);
  }

  workloadsIn(namespace: string | undefined): Manifest[] {
    return this.groups.get(`pods ${namespace}`) ?? [];
  }

  /** A Service, and the workloads whose pods it selects. */
  backendOf(reference: Partial<AdmissionregistrationV1ServiceReference> | undefined): {
    service: Manifest[];
    workloads: Manifest[];
  } {
    const service = this.get("", "Service", reference?.namespace, reference?.name);
    const matchLabels: Labels | undefined = service[0]?.spec?.selector;
    const workloads = this.workloadsIn(reference?.namespace).filter(
      (workload) => matchLabels && selects({ matchLabels }, podTemplateOf(workload)?.metadata?.labels),
    );
    return { service, workloads };
  }

  /** The object, such as a Profile, whose controller creates this namespace. */
  makerOf(namespace: string | undefined): Manifest[] {
    return Object.keys(this.facts.namespaceMakers).flatMap((groupAndKind) => {
      const [group, kind] = groupAndKind.split("/");
      return this.get(group, kind, undefined, namespace);
    });
  }

  namespaceLabels(name: string): Labels {
    const [namespace] = this.get("", "Namespace", undefined, name);
    const [maker] = this.makerOf(name);
    const made = maker && this.facts.namespaceMakers[`${groupOf(maker)}/${maker.kind}`];
    return { ...made, ...namespace?.metadata.labels, "kubernetes.io/metadata.name": name };
  }

  /** Builds a further look-up once for each index. */
  derive<T>(build: (index: ObjectIndex) => T): T {
    return cached(this.derived, build, () => build(this)) as T;
  }
}
