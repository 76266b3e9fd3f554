import { randomBytes } from "node:crypto";
import { type Blueprint, ownSteps } from "../blueprint/blueprint";
import { ApiError, type Cluster, core, named } from "../cluster/cluster";
import type { Request } from "../cluster/connection";
import { notYet, OK, type Patience, poll } from "../cluster/poll";
import { messageOf } from "../errors";
import { cached, idOf, type Manifest, PREFIX, unique } from "../manifest";
import { RBAC } from "../plan/object-index";
import { BASELINE } from "../transform/pod-security";
import { pullSecretNames } from "../transform/pull-secrets";
import type { Frontend } from "./step";

const LABEL = `${PREFIX}/verify`;
const ROLE_BINDING = { apiVersion: `${RBAC}/v1`, kind: "RoleBinding" };

/** The namespaces and objects that one run of `verify` makes for itself, and their removal. */
export class Scratch {
  /** The name of the user's namespace, and of what the run makes outside any namespace. */
  readonly name = `kubeflow-verify-${randomBytes(4).toString("hex")}`;
  private readonly namespaces = new Map<string, Promise<string>>();
  /** What must be deleted one by one: all but the contents of the run's own namespaces. */
  private readonly made: Manifest[] = [];
  private readonly removals: (() => Promise<void>)[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly blueprint: Blueprint,
    private readonly frontend: Frontend,
    private readonly user: string,
    private readonly patience: Patience,
    /** A declared profile to work in, in place of one of the run's own. */
    readonly profile?: string,
  ) {}

  /** The namespace of a profile that the user may edit. It is a plain namespace on a platform that has no profiles. */
  async own(): Promise<string> {
    return this.profile ?? this.namespace(this.name, this.user);
  }

  /** The name for what a step makes. In a namespace that others use it must differ from the team's names and other runs'. */
  nameFor(step: string, isShared = this.profile !== undefined): string {
    return `verify-${step}${isShared ? `-${this.name.slice(-5)}` : ""}`;
  }

  /** The namespace of a profile whose owner has an address that nobody can hold. */
  other(suffix = "other"): Promise<string> {
    return this.namespace(`${this.name}-${suffix}`, `nobody@${this.name}.invalid`);
  }

  /** Makes what a user would make, in a profile, with no more rights than the profile's notebooks have. */
  create(object: Manifest): Promise<Manifest> {
    return this.make(object, this.asEditorOf(object.metadata.namespace));
  }

  /** Sends a dry run of what `create` would. Gives the API server's reason, or undefined if it accepts the object. */
  async refusalOf(object: Manifest): Promise<string | undefined> {
    const { namespace } = object.metadata;
    const path = `${this.cluster.collectionPath(object, namespace)}?dryRun=All`;
    const headers = this.asEditorOf(namespace);
    const reply = await this.cluster.connection.send(path, { method: "POST", body: object, headers });
    return reply.status < 300 ? undefined : new ApiError(reply).message;
  }

  /** Makes what an administrator provides for a user, such as a profile or a queue, with the kubeconfig's own rights. */
  provide(object: Manifest): Promise<Manifest> {
    return this.make(object, {});
  }

  /** The headers of a request to the API server as a profile's editor. A platform with no profiles has no such role. */
  asEditorOf(namespace: string | undefined): Record<string, string> {
    const { editor } = this.frontend;
    return editor ? { "impersonate-user": `system:serviceaccount:${namespace}:${editor}` } : {};
  }

  private async make(given: Manifest, headers: Record<string, string>): Promise<Manifest> {
    this.patience.signal?.throwIfAborted();
    const object = {
      ...given,
      metadata: { ...given.metadata, labels: { ...given.metadata.labels, [LABEL]: this.name } },
    };
    // Noted first, because a request that gets no answer may still have been carried out.
    const isNoted = this.note(object);
    const path = `${this.cluster.collectionPath(object, object.metadata.namespace)}?fieldValidation=Strict`;
    await this.write(path, { method: "POST", body: object, headers }).catch((error: unknown) => {
      if (error instanceof ApiError && error.reply.status < 500 && isNoted) this.made.pop();
      throw new Error(`${idOf(object)} was not created: ${messageOf(error)}`);
    });
    return object;
  }

  /** Has an object deleted at the end. Returns false if it will go with its namespace. */
  note(object: Manifest): boolean {
    if (this.namespaces.has(object.metadata.namespace ?? "")) return false;
    this.made.push(object);
    return true;
  }

  /** For what a namespace's deletion does not reach, such as rows in a database. The last one given goes first. */
  removeLater(removal: () => Promise<void>): void {
    this.removals.unshift(removal);
  }

  delete(object: Manifest): Promise<void> {
    // Without this policy a Job would leave its pods behind.
    return this.write(
      this.cluster.pathOf(object),
      { method: "DELETE", body: { propagationPolicy: "Background" } },
      404,
    );
  }

  /** Deletes everything, and returns a sentence for each thing that it could not delete. */
  async remove(): Promise<string[]> {
    const problems: string[] = [];
    for (const removal of this.removals) await removal().catch((error: unknown) => problems.push(messageOf(error)));
    for (const object of this.made) {
      await this.delete(object).catch((error: unknown) =>
        problems.push(`${idOf(object)} was not deleted: ${messageOf(error)}. Delete it with kubectl.`),
      );
    }
    return problems;
  }

  /** The objects that are deleted but still there when `patience` runs out. */
  async lingering(patience: Patience): Promise<string | undefined> {
    const namespaces = this.made
      .filter((object) => this.blueprint.catalog.makesNamespace(object))
      .map(({ metadata }) => named(core("Namespace"), metadata.name));
    const verdict = await poll(async () => {
      const live = await Promise.all([...this.made, ...namespaces].map((object) => this.cluster.get(object)));
      const left = live.flatMap((object) => (object ? idOf(object) : []));
      return left.length > 0 ? notYet(left.join(", ")) : OK;
    }, patience);
    return verdict.ok ? undefined : verdict.why;
  }

  private namespace(name: string, owner: string): Promise<string> {
    return cached(this.namespaces, name, () => this.makeNamespace(name, owner));
  }

  private async makeNamespace(name: string, owner: string): Promise<string> {
    const made = this.frontend.userNamespace(name, owner);
    // A profile has this level too, and the shipped runtimes meet no stricter one.
    await this.provide(made?.object ?? { ...core("Namespace"), metadata: { name, labels: BASELINE } });
    const accounts = (made?.accounts ?? ["default"]).map((each) => named(core("ServiceAccount"), each, name));
    const { editor } = this.frontend;
    const expected = [...accounts, ...(editor ? [named(ROLE_BINDING, editor, name)] : [])];
    const verdict = await poll(async () => {
      const live = await Promise.all(expected.map((object) => this.cluster.get(object)));
      const missing = expected.find((_, at) => !live[at]);
      return missing ? notYet(`${idOf(missing)} has not appeared`) : OK;
    }, this.patience);
    if (!verdict.ok) throw new Error(`The namespace ${name} was not set up by its controller: ${verdict.why}.`);
    await this.givePullSecrets(name, accounts);
    return name;
  }

  /** A job's pods get the platform's pull secrets from their accounts, whichever controller makes them. */
  private async givePullSecrets(namespace: string, accounts: readonly Manifest[]): Promise<void> {
    const names = pullSecretNames(this.blueprint.common.images);
    if (names.length === 0) return;
    const homes = unique(
      ownSteps(this.blueprint).flatMap(({ object }) => (object.kind === "Deployment" ? object.metadata.namespace : [])),
    );
    for (const name of names) {
      const copies = await Promise.all(homes.map((home) => this.cluster.get(named(core("Secret"), name, home))));
      const source = copies.find(Boolean);
      if (!source) throw new Error(`images.pullSecrets: no namespace of the platform has the Secret ${name} to copy.`);
      const body = { ...named(core("Secret"), name, namespace), type: source.type, data: source.data };
      // Something that copies pull secrets into new namespaces may have been faster.
      await this.write(this.cluster.collectionPath(body, namespace), { method: "POST", body }, 409);
    }
    const body = { imagePullSecrets: names.map((name) => ({ name })) };
    for (const account of accounts) await this.cluster.merge(account, body);
  }

  private async write(path: string, request: Request, harmlessStatus?: number): Promise<void> {
    const reply = await this.cluster.connection.send(path, request);
    if (reply.status >= 300 && reply.status !== harmlessStatus) throw new ApiError(reply);
  }
}
