import * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import { look } from "../../cluster/poll";
import { probe, secretOf } from "../../cluster/probe";
import {
  annotate,
  cached,
  crdVersionsOf,
  isCrd,
  isLoadBalancer,
  isLongRunning,
  keyedFingerprint,
} from "../../manifest";
import { fill, type Loose, type Manifest, needsFilling, type Path, PREFIX } from "../../manifest";
import type { Gate, SecretGate } from "../../plan/model";
import type { PlainCredentials } from "../../report/credentials";
import { secretChecksumsOf } from "../../transform/checksum";
import type { Decision } from "../decide";
import type { Mode } from "../mode";
import { known } from "../outputs";
import { UNKNOWN } from "../sdk-internals";
import type { Values } from "../values";

const EXISTING_CHECKSUM = `${PREFIX}/existing-secret-checksum`;

/** A map with a placeholder in a key is one Output, and so becomes secret as a whole. */
function markSecret(holder: Loose, [step, ...rest]: Path): void {
  const key = typeof step === "string" ? String(fill(step)) : step;
  if (rest.length > 0 && !pulumi.Output.isInstance(holder[key])) markSecret(holder[key], rest);
  else holder[key] = pulumi.secret(holder[key]);
}

/** Makes the inputs of Kubernetes resources. */
export class Inputs {
  private readonly gatesPassed = new Map<string, Promise<boolean>>();

  /** `checksumKey` gives the key of the checksums that are derived from secrets. */
  constructor(
    private readonly values: Values,
    private readonly plainCredentials: PlainCredentials,
    private readonly checksumKey: () => pulumi.Output<string>,
    private readonly mode: Mode,
    private readonly cluster: Cluster | undefined,
  ) {}

  /** The decided object with its placeholders bound and its secrets marked. */
  async of(decision: Decision): Promise<Manifest> {
    const { object, step, preview } = decision;
    // Walking a CRD's schema is slow, and few CRDs have anything to bind.
    const inputs = isCrd(object) && !needsFilling(JSON.stringify(object)) ? { ...object } : this.values.bindAll(object);
    // The provider marks these itself, but not while its configuration is unknown.
    if (object.kind === "Secret")
      for (const field of ["data", "stringData"]) if (inputs[field]) inputs[field] = pulumi.secret(inputs[field]);
    for (const path of this.plainCredentials.pathsIn(object)) markSecret(inputs, path);
    for (const name of secretChecksumsOf(object)) {
      const { annotations } = inputs.spec.template.metadata;
      annotations[name] = this.checksumOf(annotations[name]);
    }
    if (step.secretGates?.length && isLongRunning(object))
      annotate(inputs.spec.template, { [EXISTING_CHECKSUM]: this.checksumOf(await this.valuesOf(step.secretGates)) });
    // The SDK gives a resource an output only for each key of its inputs.
    if (isLoadBalancer(object)) inputs.status = undefined;
    // An unknown input makes the provider skip its dry run.
    if (await this.skipsDryRun(decision)) inputs.pending = UNKNOWN;
    if (preview?.hidesSchema)
      inputs.spec = { ...inputs.spec, versions: crdVersionsOf(inputs).map((each) => ({ ...each, schema: UNKNOWN })) };
    return inputs;
  }

  private checksumOf(text: pulumi.Input<string>): pulumi.Output<string> {
    return pulumi.all([text, this.checksumKey()]).apply(([value, key]) => keyedFingerprint(value, key));
  }

  /**
   * What a workload reads from existing Secrets, so that a change restarts its pods. It is read only now, because the run
   * may have waited for those Secrets. It is hidden from messages, and is never an input of any resource.
   */
  private async valuesOf(gates: readonly SecretGate[]): Promise<string> {
    const { cluster } = this;
    const read = async (gate: SecretGate): Promise<string | undefined> =>
      cluster && (await secretOf(cluster, gate))?.data?.[gate.dataKey];
    const encoded = await Promise.all(gates.map(read));
    for (const each of encoded) this.values.redactor.add(Buffer.from(each ?? "", "base64").toString());
    return this.mode.isPreview && encoded.includes(undefined) ? UNKNOWN : encoded.join();
  }

  private async skipsDryRun({ step, preview }: Decision): Promise<boolean> {
    const { cluster, gatesPassed } = this;
    if (!preview || !cluster) return false;
    const passes = (gate: Gate): Promise<boolean> =>
      cached(gatesPassed, gate.key, async () => (await look(() => probe(cluster, gate))).ok);
    if (preview.skip || (await Promise.all(preview.skipUnlessPassed.map(passes))).includes(false)) return true;
    const sent = preview.skipIfRefused ? await known<Manifest>(this.values.bindAll(step.object)) : undefined;
    return sent !== undefined && (await cluster.dryApply(sent.value)).status >= 400;
  }
}
