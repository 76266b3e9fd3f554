import { ownObjects } from "../../blueprint/blueprint";
import { fillAll, idOf, isBuiltIn, type Manifest, placeholdersIn, shownKey, type V1StatusCause } from "../../manifest";
import type { Reply } from "../connection";
import { type Check, error, warning } from "./check";

/** Has the API server validate what the user wrote or changed, since it knows far more rules than can be checked offline. */
export const validity: Check = async ({ cluster, blueprint, inventory }) => {
  const objects = ownObjects(blueprint);
  // A CRD of this run may be about to change, so its instances have been checked against the new schema instead.
  const judged = objects.filter((object) => isBuiltIn(object) || !blueprint.plan.index.kinds.crdOf(object));
  const findings = judged.filter(blueprint.isAuthored).map(async (object) => {
    const { namespace } = object.metadata;
    const metadata = {
      ...object.metadata,
      namespace: namespace && (inventory.hasNamespace(namespace) ? namespace : "default"),
    };
    const reply = await cluster.dryRun(fillAll({ ...object, metadata }), { fieldValidation: "Strict" });
    const subject = (): string => `${blueprint.authorOf(object)}: the API server`;
    if (reply.status === 404) {
      const problem = `${subject()} does not serve ${object.kind} in ${object.apiVersion}.`;
      if (isBuiltIn(object)) return [error(problem, "Check its kind and apiVersion.")];
      // Something else in this run may still install a CRD, and the provider waits a minute for one.
      return [warning(problem, "Check its kind and apiVersion, or install its CRD first.")];
    }
    const causes = causesIn(reply, object);
    return causes.length > 0
      ? [error(`${subject()} would refuse ${idOf(object)}: ${causes.join("; ")}.`, "Correct those fields.", true)]
      : [];
  });
  return (await Promise.all(findings)).flat();
};

/** Only faults of the object itself count. Admission may judge it differently once the objects before it are there. */
function causesIn({ status, body }: Reply, object: Manifest): string[] {
  if (status === 400) {
    const hasLateValue = placeholdersIn(JSON.stringify(object)).some(({ filters }) => !filters.includes("sha256"));
    const unknown = [...String(body?.message).matchAll(/unknown field "([^"]+)"/g)].map(
      ([, field]) => `${shownKey(field)} is not a field`,
    );
    const [, mistyped] = /into Go struct field \w+\.(\S+) of type/.exec(body?.message) ?? [];
    return [...unknown, ...(mistyped && !hasLateValue ? [`${mistyped} has the wrong type`] : [])];
  }
  const causes: V1StatusCause[] = status === 422 ? (body?.details?.causes ?? []) : [];
  // A placeholder is not the value that will be sent, and a live Service already holds its own port and address.
  return causes
    .filter(({ field, message = "" }) => field && field !== "<nil>" && !/\(\(kubeflow:|already allocated/.test(message))
    .map(({ field, message = "" }) => `${field}: ${withoutValue(message)}`);
}

/** The message is `<reason>: <value>: <detail>`, and the value may be a secret. */
function withoutValue(message: string): string {
  const [reason] = message.split(":");
  const [detail] = /\b(must|may not|should|supported values|cannot) [^"]*$|supported values: .*$/.exec(message) ?? [];
  return detail ? `${reason}, ${detail}` : reason;
}
