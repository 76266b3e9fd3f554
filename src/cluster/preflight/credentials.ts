import { idOf } from "../../manifest";
import { probe } from "../probe";
import { type Check, error, warning } from "./check";

/** Only a warning, because the Secret's namespace, or the object from which it is made, may be part of this run. */
export const existingSecrets: Check = async ({ cluster, blueprint: { plan } }) => {
  const gates = new Map(plan.steps.flatMap(({ secretGates = [] }) => secretGates).map((gate) => [gate.key, gate]));
  const findings = [...gates.values()].map(async (gate) => {
    const { setting, namespace, name } = gate;
    const verdict = await probe(cluster, gate);
    if (verdict.ok || plan.index.get("", "Secret", namespace, name).length > 0) return [];
    const fix = "Create it. `pulumi up` waits for it before it sends anything that reads it.";
    return [warning(`${setting}: names the Secret ${namespace}/${name}, but ${verdict.why}.`, fix)];
  });
  return (await Promise.all(findings)).flat();
};

/** A server keeps the password that it had from an existing Secret, so one generated in its place would lock its clients out. */
export const lockOut: Check = async ({ cluster, blueprint, inventory }) => {
  const findings = blueprint.credentials.map(async (credential) => {
    const { secret, key, server = [], rotation } = credential;
    const running = server.find((object) => inventory.find(object));
    if (credential.type !== "token" || rotation || !running) return [];
    const live = await cluster.get(secret);
    if (!live || live.data?.[key] !== undefined) return [];
    const problem = `${credential.setting}: ${idOf(running)} has a credential that ${idOf(secret)} does not hold.`;
    return [error(problem, "Put `existingSecret` back, or write `{ rotation: 1 }` to give it a generated one.")];
  });
  return (await Promise.all(findings)).flat();
};
