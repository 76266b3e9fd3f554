import type { NamedSecret } from "../blueprint/spec";
import { webhooksIn } from "../manifest";
import type { AdmissionregistrationV1ServiceReference, Manifest, V1MutatingWebhook } from "../manifest";
import type { Gate, SecretGate, WebhookGate } from "../plan/model";
import { type Cluster, core, CRD, named } from "./cluster";
import type { Reply } from "./connection";
import { DENIAL } from "./pods";
import { never, notYet, OK, type Verdict } from "./poll";

export const UNREACHABLE_WEBHOOK = /failed calling webhook|conversion webhook for .* failed/;

/** One attempt at a gate. The caller retries. */
export async function probe(cluster: Cluster, gate: Gate): Promise<Verdict> {
  if (gate.type === "namespace") {
    const live = await cluster.get(named(core("Namespace"), gate.namespace));
    return live?.status?.phase === "Active" ? OK : notYet("its controller has not created it");
  }
  if (gate.type === "secret") return judgeNamedSecret(cluster, { ...gate, keys: [gate.dataKey] });
  if (gate.type === "lookup") return seesWhatItNames(cluster, gate.sample);
  if (gate.type === "conversion") {
    const live = await cluster.get(named(CRD, gate.crd));
    return live?.spec.conversion?.webhook?.clientConfig?.caBundle ? OK : notYet("the CRD has no CA for it");
  }
  const live = gate.configuration && (await cluster.get(gate.configuration));
  const registration = gate.configuration ? registrationOf(gate, live) : OK;
  if (!registration.ok) return registration;
  for (const sample of gate.samples) {
    const verdict = judge(gate, await cluster.dryRun(sample));
    if (verdict) return verdict;
  }
  const service = webhookIn(live, gate.name)?.clientConfig.service;
  return service ? reach(cluster, service) : OK;
}

/**
 * Whether a webhook can already find the object that this one names. Any other refusal is left for the real write to
 * report.
 */
export async function seesWhatItNames(cluster: Cluster, object: Manifest): Promise<Verdict> {
  const message = String((await cluster.dryRun(object)).body?.message);
  return /denied the request.*not found/s.test(message) || UNREACHABLE_WEBHOOK.test(message) ? notYet(message) : OK;
}

export async function judgeNamedSecret(cluster: Cluster, secret: NamedSecret): Promise<Verdict> {
  const live = await secretOf(cluster, secret);
  if (!live) return notYet("there is no such Secret");
  const key = secret.keys.find((each) => !live.data?.[each]);
  return key ? notYet(`it has no value under the key ${key}`) : OK;
}

export function secretOf(
  cluster: Cluster,
  { namespace, name }: SecretGate | NamedSecret,
): Promise<Manifest | undefined> {
  return cluster.get({ ...core("Secret"), metadata: { name, namespace } });
}

function webhookIn(configuration: Manifest | undefined, name: string): V1MutatingWebhook | undefined {
  return configuration && webhooksIn(configuration).find((webhook) => webhook.name === name);
}

/**
 * The weaker proof, for when no sample gets as far as the webhook: the API server's proxy opens a TLS connection to the
 * backend. Any answer will do. So will a refusal of the right to use the proxy, which an install does not demand.
 */
async function reach(
  cluster: Cluster,
  { namespace, name, port = 443 }: AdmissionregistrationV1ServiceReference,
): Promise<Verdict> {
  const { body } = await cluster.connection.send(
    `/api/v1/namespaces/${namespace}/services/https:${name}:${port}/proxy/`,
  );
  const message = String(body?.message ?? body);
  const isUnreachable = /error trying to reach service|no endpoints available/.test(message);
  // A backend that demands the API server's client certificate has answered too.
  return isUnreachable && !message.includes("remote error: tls") ? notYet(message) : OK;
}

/** A dry run succeeds without the webhook while it has no rules or fails open, and so proves nothing until then. */
function registrationOf({ name, mark, configuration }: WebhookGate, live: Manifest | undefined): Verdict {
  const webhook = webhookIn(live, name);
  if (!webhook) return notYet("it is not registered");
  if (webhook.clientConfig.service && !webhook.clientConfig.caBundle) return notYet("its configuration has no CA");
  if (!webhook.rules?.length) return notYet("its backend has not given it rules");
  return webhook.failurePolicy === "Ignore" && webhookIn(configuration, name)?.failurePolicy !== "Ignore" && !mark
    ? notYet("it still fails open")
    : OK;
}

/** What a dry run's reply shows about the webhook. Undefined if the request was stopped before it got there. */
export function judge(
  { name, mark, mutating }: Pick<WebhookGate, "name" | "mark" | "mutating">,
  { status, body }: Reply,
): Verdict | undefined {
  const message: string = body?.message ?? `HTTP ${status}`;
  if (status < 300)
    return !mark || body.metadata?.annotations?.[mark] !== undefined ? OK : notYet(`a pod came back without ${mark}`);
  // INTERNAL_ERROR means that the webhook's handler failed on the incomplete sample, which shows that its server is up.
  if (UNREACHABLE_WEBHOOK.test(message)) return !mark && message.includes("INTERNAL_ERROR") ? OK : notYet(message);
  if (mark) return DENIAL.test(message) ? never(`an injected pod is refused: ${message}`) : notYet(message);
  // The API server finds that a name is taken only after admission, so a conflict shows that the webhook has answered.
  if (status === 409 || message.includes(`admission webhook "${name}"`)) return OK;
  const isTransient = [401, 404, 429].includes(status) || status >= 500 || /serviceaccount .* not found/.test(message);
  if (isTransient) return notYet(message);
  if (/cannot create resource/.test(message)) return never(message);
  // Mutation comes before validation, so an invalid object has been through it.
  return mutating && status === 422 ? OK : undefined;
}
