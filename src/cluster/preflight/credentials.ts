import { isPublished } from "../../config/published";
import { allows, howToAllow } from "../../config/unsafe";
import { groupBy, idOf, type Manifest, podSpecOf, unique, type V1LocalObjectReference } from "../../manifest";
import { core } from "../cluster";
import { ownerOf } from "../inventory";
import { judgeNamedSecret, probe } from "../probe";
import { type Check, error, type Rule, warning } from "./check";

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

/** Only a warning, because the run may make the Secret's namespace, or the Certificate from which it comes. */
export const namedSecrets: Check = async ({ cluster, blueprint: { plan, results }, resolve }) => {
  const named = [...results.values()].flatMap((result) => result.namedSecrets ?? []);
  const findings = named.map(async (secret) => {
    const { namespace, name: given, setting } = secret;
    const name = await resolve(given);
    if (!name || plan.index.get("", "Secret", namespace, given).length > 0) return [];
    const verdict = await judgeNamedSecret(cluster, { ...secret, name });
    const fix = "Create it. `pulumi up` installs everything else, and then waits for it.";
    return verdict.ok ? [] : [warning(`${setting}: names the Secret ${namespace}/${given}, but ${verdict.why}.`, fix)];
  });
  return (await Promise.all(findings)).flat();
};

/** The kubelet skips a pull secret that is missing, and then reports only the registry's refusal. */
export const pullSecrets: Check = async ({ cluster, blueprint: { plan }, objects, resolve }) => {
  const namesIn = (object: Manifest): V1LocalObjectReference[] =>
    (object.kind === "ServiceAccount" ? object : podSpecOf(object)).imagePullSecrets ?? [];
  const uses = objects.flatMap((object) =>
    namesIn(object).map(({ name = "" }) => ({ name, namespace: object.metadata.namespace })),
  );
  const findings = [...groupBy(uses, ({ name }) => name)].map(async ([given, homes]) => {
    const name = await resolve(given);
    if (!name) return [];
    const lacking: (string | undefined)[] = [];
    for (const namespace of unique(homes.map((each) => each.namespace))) {
      if (plan.index.get("", "Secret", namespace, given).length > 0) continue;
      const live = await cluster.get({ ...core("Secret"), metadata: { name, namespace } });
      if (!live?.data?.[".dockerconfigjson"] && !live?.data?.[".dockercfg"]) lacking.push(namespace);
    }
    const problem = `The pull secret ${given} is missing, or has no key .dockerconfigjson, in ${lacking.join(", ")}.`;
    return lacking.length > 0
      ? [warning(problem, "Create it there. Images that need it are pulled once it exists.")]
      : [];
  });
  return (await Promise.all(findings)).flat();
};

/** A server keeps the password that it had from an existing Secret, so one generated in its place would lock its clients out. */
export const lockOut: Rule = ({ blueprint, inventory }) => {
  return blueprint.credentials.flatMap((credential) => {
    const { secret, key, server = [], rotation } = credential;
    const running = server.find((object) => inventory.find(object));
    if (credential.type !== "token" || rotation || !running) return [];
    const live = inventory.find(secret);
    if (!live || live.data?.[key] !== undefined) return [];
    const problem = `${credential.setting}: ${idOf(running)} has a credential that ${idOf(secret)} does not hold.`;
    return [error(problem, "Put `existingSecret` back, or write `{ rotation: 1 }` to give it a generated one.")];
  });
};

/**
 * Refuses a published credential that would stay in force: one with which a server was initialised, or that this stack
 * already holds. An adoption replaces any other.
 */
export const published: Rule = ({ blueprint: { credentials, common }, inventory }) => {
  if (allows(common, "publishedCredentials")) return [];
  return credentials.flatMap((credential) => {
    const { secret, key, server, rotation } = credential;
    const found = inventory.find(secret);
    const wouldStay = server ? server.some((object) => inventory.find(object)) : found && ownerOf(found);
    if (!found || !wouldStay || rotation || (credential.type === "login" && credential.given)) return [];
    const encoded: string | undefined = found.data?.[key];
    // Upstream gives Pipelines' MySQL an empty password.
    if (encoded === undefined || (encoded && !isPublished(Buffer.from(encoded, "base64").toString()))) return [];
    const problem = `${credential.setting}: ${idOf(secret)} holds the credential that upstream publishes.`;
    return [error(problem, `Write \`{ rotation: 1 }\` to replace it. ${howToAllow("publishedCredentials")}`)];
  });
};
