// Runs in the process of Pulumi's dynamic provider. Stacks load it as `pulumi-kubeflow/crd-provider`, also on a destroy.
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import { Cluster, conditionOf } from "../../cluster/cluster";
import { connect, NoAnswer } from "../../cluster/connection";
import { applyCrd, deleteCrd, untilEstablished } from "../../cluster/crd-writes";
import type { Patience } from "../../cluster/poll";
import { KubeflowError, messageOf } from "../../errors";
import { idOf, mustGet } from "../../manifest";
import { type CrdInputs, type CrdOutputs, declaredPartOf, storedHashOf, unpack, versionsOf } from "./record";

const DRIFTED = "changed in the cluster";

function inputsIn({ uid: _uid, storedHash: _storedHash, ...inputs }: CrdOutputs): CrdInputs {
  return inputs;
}

class CrdProvider implements dynamic.ResourceProvider<CrdInputs, CrdOutputs> {
  /** Each `spec` that the program has sent, by its hash. */
  private readonly specs = new Map<string, string>();
  private config?: dynamic.Config;
  private connected?: Promise<Cluster>;
  private lastMerge?: Promise<unknown>;

  async configure({ config }: dynamic.ConfigureRequest): Promise<void> {
    this.config = config;
  }

  /** Pulumi stores only the inputs that this returns, and always calls it before a write, in the same process. */
  async check(_olds: CrdInputs, news: CrdInputs & { spec?: string }): Promise<dynamic.CheckResult<CrdInputs>> {
    const { spec, ...inputs } = news;
    if (spec) this.specs.set(inputs.hash, spec);
    return { inputs };
  }

  /** A change is never a replacement, because deleting a CRD deletes its objects. `olds` may be a native resource's. */
  async diff(_id: string, olds: CrdOutputs, news: CrdInputs): Promise<dynamic.DiffResult> {
    return { changes: !isDeepStrictEqual(inputsIn(olds), news) };
  }

  /** An adoption creates the resource of a CRD that exists. If the look fails, the write tries again and explains. */
  async create(inputs: CrdInputs): Promise<dynamic.CreateResult<CrdOutputs>> {
    const mayExist = await (await this.cluster()).get(inputs).catch(() => true);
    return mayExist ? this.inTurn(() => this.write(inputs)) : this.write(inputs);
  }

  private async write(inputs: CrdInputs): Promise<dynamic.CreateResult<CrdOutputs>> {
    const { apiVersion, kind, metadata, hash } = inputs;
    const cluster = await this.cluster();
    const crd = { apiVersion, kind, metadata, spec: unpack(mustGet(this.specs, hash)) };
    const stored = await applyCrd(cluster, crd).catch((cause: unknown) => {
      throw new KubeflowError(`${idOf(crd)} could not be applied: ${messageOf(cause)}`);
    });
    const outs = { ...inputs, uid: String(stored.metadata.uid), storedHash: storedHashOf(stored) };
    await untilEstablished(cluster, stored, this.patience()).catch((error: Error) => {
      // With these fields Pulumi records that the CRD exists, and updates it on the next run.
      throw Object.assign(error, { id: metadata.name, properties: outs, reasons: [error.message] });
    });
    return { id: metadata.name, outs };
  }

  update(_id: string, olds: CrdOutputs, news: CrdInputs): Promise<dynamic.UpdateResult<CrdOutputs>> {
    return this.inTurn(async () =>
      (await this.isInPlace(olds, news)) ? { outs: { ...olds, ...news } } : this.write(news),
    );
  }

  /** CRDs that exist are written one at a time. The API server spends seconds on merging a large schema, and many at once time out. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = Promise.allSettled([this.lastMerge]).then(work);
    this.lastMerge = done;
    return done;
  }

  /** Pulumi also updates a CRD when only the path to this package has changed, and then there is nothing to write. */
  private async isInPlace(olds: CrdOutputs, news: CrdInputs): Promise<boolean> {
    const declared = ({ metadata, hash, kubernetesProvider }: CrdInputs): unknown => [
      metadata,
      hash,
      kubernetesProvider,
    ];
    if (!isDeepStrictEqual(declared(olds), declared(news))) return false;
    const live = await (await this.cluster()).get(olds);
    return (
      live?.metadata.uid === olds.uid &&
      storedHashOf(live) === olds.storedHash &&
      conditionOf(live, "Established")?.status === "True"
    );
  }

  async read(id: string, recorded?: CrdOutputs): Promise<dynamic.ReadResult<CrdOutputs>> {
    if (!recorded) return {};
    try {
      const live = await (await this.cluster()).get(recorded);
      // One that has been made anew is somebody else's, and a destroy must not take it.
      if (live?.metadata.uid !== recorded.uid) return {};
      const props = {
        ...recorded,
        metadata: declaredPartOf(live.metadata, recorded.metadata),
        versions: versionsOf(live),
        hash: storedHashOf(live) === recorded.storedHash ? recorded.hash : DRIFTED,
      };
      return { id, props, inputs: inputsIn(props) as CrdOutputs };
    } catch (error) {
      if (await this.excuses(error, "deleteUnreachable", "PULUMI_K8S_DELETE_UNREACHABLE")) return {};
      if (await this.excuses(error, "skipUpdateUnreachable", "PULUMI_K8S_SKIP_UPDATE_UNREACHABLE"))
        return { id, props: recorded };
      throw error;
    }
  }

  async delete(_id: string, recorded: CrdOutputs): Promise<void> {
    try {
      await deleteCrd(await this.cluster(), recorded, recorded.uid, this.patience());
    } catch (error) {
      if (!(await this.excuses(error, "deleteUnreachable", "PULUMI_K8S_DELETE_UNREACHABLE"))) throw error;
    }
  }

  private cluster(): Promise<Cluster> {
    const [kubeconfig, context, cluster] = ["kubeconfig", "context", "cluster"].map((key) => this.setting(key));
    return (this.connected ??= connect({ kubeconfig, context, cluster }).then((found) => new Cluster(found)));
  }

  /** Whether the cluster is out of reach, and the Kubernetes provider has been told what to do about that. */
  private async excuses(error: unknown, setting: string, variable: string): Promise<boolean> {
    if ((this.setting(setting) ?? process.env[variable]) !== "true") return false;
    const [connection] = await Promise.allSettled([this.cluster()]);
    return error instanceof NoAnswer || connection.status === "rejected";
  }

  private setting(key: string): string | undefined {
    return this.config?.get(`kubernetes:${key}`);
  }

  private patience(): Patience {
    return { seconds: Number(this.config?.require("kubeflow:timeoutSeconds")) };
  }
}

export function handler(): dynamic.ResourceProvider<CrdInputs, CrdOutputs> {
  return new CrdProvider();
}
