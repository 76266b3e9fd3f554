// A suspended profile's RoleBindings stay where they are, and hold their subjects in an annotation until it is resumed.
import { isDeepStrictEqual } from "node:util";
import { ApiError } from "../../cluster/cluster";
import { notYet, OK, poll } from "../../cluster/poll";
import { KubeflowError } from "../../errors";
import { idOf, keyOf, type Manifest, needsFilling, PREFIX, type RbacV1Subject } from "../../manifest";
import { OWNERS_BINDING, ROLE_BINDING } from "./contributors";
import type { LiveProfile, Updating } from "./live";
import { CONTROLLERS_ACCOUNTS, NOBODY } from "./provides";

const HELD = `${PREFIX}/suspended`;
/** A team that is still at work can add a binding while the others are being emptied. */
const LEAST_SECONDS = 10;

interface Held {
  readonly subjects: RbacV1Subject[];
  /** The annotation by which the dashboard lists a contributor. It fails on a binding that has this and no subject. */
  readonly user?: string;
}

/** The team can have written anything there. */
function heldIn({ metadata }: Manifest): Held | undefined {
  try {
    const held = JSON.parse(metadata.annotations?.[HELD] ?? "");
    return held.subjects.every((each: RbacV1Subject) => each.kind) ? held : undefined;
  } catch {
    return undefined;
  }
}

const isAmong = (subjects: readonly RbacV1Subject[], { kind, name, namespace }: RbacV1Subject): boolean =>
  subjects.some((each) => each.kind === kind && each.name === name && (each.namespace ?? namespace) === namespace);

/** Neither a binding's name nor its annotations say who made it, since the team chooses both. */
function whoStaysIn(binding: Manifest, { declared, admins }: Updating): RbacV1Subject[] {
  const { name, namespace } = binding.metadata;
  const written: RbacV1Subject[] = declared.get(keyOf(binding))?.subjects ?? [];
  if (needsFilling(JSON.stringify(written))) return binding.subjects ?? [];
  return [
    ...written,
    ...[...admins, ...(name === OWNERS_BINDING ? [NOBODY] : [])].map((user) => ({ kind: "User", name: user })),
    // The controller would bind these again at once. They get no token instead.
    ...(CONTROLLERS_ACCOUNTS.includes(name) ? [{ kind: "ServiceAccount", name, namespace }] : []),
  ];
}

/** Returns whether the binding still gave somebody access. */
async function empty(binding: Manifest, updating: Updating): Promise<boolean> {
  const [all, staying]: RbacV1Subject[][] = [binding.subjects ?? [], whoStaysIn(binding, updating)];
  const subjects = all.filter((each) => isAmong(staying, each));
  if (subjects.length === all.length) return false;
  const earlier = heldIn(binding);
  const leaving = all.filter((each) => !subjects.includes(each) && !isAmong(earlier?.subjects ?? [], each));
  const user = subjects.length === 1 ? undefined : binding.metadata.annotations?.user;
  const held: Held = { subjects: [...(earlier?.subjects ?? []), ...leaving], user: user ?? earlier?.user };
  const annotations = { [HELD]: JSON.stringify(held), ...(user && { user: null }) };
  await updating.cluster.merge(binding, { metadata: { annotations }, subjects });
  return true;
}

/** Takes everybody but the administrators, and those whom the stack itself binds, out of each RoleBinding. */
export async function holdBindings({ profile }: LiveProfile, updating: Updating): Promise<void> {
  const [{ cluster, patience, admins, declared, warn }, { name }] = [updating, profile.metadata];
  const verdict = await poll(
    async () => {
      const open: Manifest[] = [];
      for (const each of await cluster.list(ROLE_BINDING, name)) if (await empty(each, updating)) open.push(each);
      return open.length > 0 ? notYet(open.map(idOf).join(", ")) : OK;
    },
    { ...patience, seconds: Math.max(patience.seconds, LEAST_SECONDS) },
  );
  if (!verdict.ok)
    throw new KubeflowError(
      `Profile/${name} is suspended, but something keeps giving access through ${verdict.why}.`,
      "Stop whatever writes them, and run `pulumi up` again.",
    );
  for (const binding of declared.values()) {
    if (binding.kind !== ROLE_BINDING.kind || binding.metadata.namespace !== name) continue;
    const others = (binding.subjects ?? []).filter(
      (each: RbacV1Subject) => each.kind !== "ServiceAccount" && ![...admins, NOBODY].includes(each.name),
    );
    if (others.length > 0)
      warn(`Profile/${name} is suspended, but this stack declares ${idOf(binding)}. Remove it to end that access too.`);
  }
}

/** Gives each binding back the subjects that a suspension took. */
export async function restoreBindings({ bindings }: LiveProfile, { cluster, warn }: Updating): Promise<void> {
  for (const binding of bindings) {
    const held = heldIn(binding);
    if (!held) continue;
    const present: RbacV1Subject[] = binding.subjects ?? [];
    const subjects = [
      ...present,
      ...held.subjects.filter((each) => !present.some((has) => isDeepStrictEqual(has, each))),
    ];
    const annotations = { [HELD]: null, ...(held.user && subjects.length === 1 && { user: held.user }) };
    await cluster.merge(binding, { metadata: { annotations }, subjects }).catch((error: unknown) => {
      // One team's text must not stop the update of every other.
      if (!(error instanceof ApiError) || ![400, 422].includes(error.reply.status)) throw error;
      warn(`${idOf(binding)} did not get back the subjects in its annotation ${HELD}: ${error.message}`);
    });
  }
}
