import { withoutFrameworks } from "../catalog/components/kueue";
import { meshNamespaceOf } from "../catalog/entrance";
import { FACTS } from "../catalog/facts";
import { lockFor } from "../catalog/releases";
import { Upstream } from "../catalog/upstream";
import { check, type Binding } from "../config/check";
import { kubeflowSchema } from "../config/schema";
import { KubeflowError } from "../errors";
import { idOf } from "../manifest/identity";
import { placeholdersIn } from "../manifest/placeholder";
import type { Owned } from "../plan/model";
import { ObjectIndex } from "../plan/object-index";
import { plan } from "../plan/planner";
import { addChecksums } from "../transform/checksum";
import { DEFAULT_DOMAIN } from "../transform/domain";
import { dropAutoscaledReplicas } from "../transform/normalise";
import { loginWarnings, meshRequests } from "./advice";
import type { Blueprint, Request } from "./blueprint";
import { draftAll } from "./drafts";
import { dropDuplicates } from "./duplicates";
import { fitToCluster, pullSecretsFor } from "./fit";
import { coverSidecars, openWebhookPorts } from "./fit-mesh";
import { missingPrerequisites, siteOf } from "./site";
import { applyUserEdits } from "./user-edits";

/** From checked settings to a plan: draft, fit to the cluster, apply the user's edits, and order. */
export function compose(request: Request, upstream = new Upstream(lockFor(request.common))): Blueprint {
  const { common } = request;
  const settled = request.precedent?.steps ?? [];
  const { drafts, site, credentials } = draftAll(request, upstream);
  const distinct = (entries: readonly Owned[]): Owned[] =>
    dropDuplicates(entries, settled, (object) => upstream.originOf(object));

  const drafted = distinct(
    [...drafts].flatMap(([component, { objects, external = [] }]) => [
      ...objects.map((object) => ({ object, component })),
      ...external.map((object) => ({ object, component, external: true })),
    ]),
  );
  const requests = [...drafts.values()].flatMap((draft) => draft.requests ?? []);
  const written = (entries: readonly Owned[]): Owned["object"][] =>
    entries.filter(({ external }) => !external).map(({ object }) => object);
  const images = fitToCluster([...written(drafted), ...requests], common, site);
  const mesh = { rootNamespace: meshNamespaceOf(site), isExisting: site.istio?.existing !== undefined };
  const usersOverlays = Object.keys(request.overlays ?? {}).map((name) => `overlays.${name}`);
  const shipped = drafted.filter(({ external, component }) => !external && !usersOverlays.includes(component));
  const index = new ObjectIndex([...settled, ...drafted], FACTS);
  coverSidecars(shipped, index);
  const added = [...openWebhookPorts(shipped, index, mesh), ...pullSecretsFor(drafted, settled, common)];
  const entries = distinct(applyUserEdits([...drafted, ...added], common));
  entries.forEach(refuseLateIdentity);
  dropAutoscaledReplicas(written(entries));
  addChecksums(written(entries), written([...settled, ...entries]), withoutFrameworks);

  return {
    common,
    site,
    mesh,
    components: [...drafts.keys()],
    plan: plan({ objects: entries, settled, facts: FACTS }),
    credentials: credentials.declared,
    watched: drafts.get("kueue")?.watches,
    images,
    warnings: [
      ...[...drafts.values()].flatMap((draft) => draft.warnings ?? []),
      ...(request.precedent ? [] : loginWarnings(request.site, site)),
      ...meshRequests(requests, common.clusterDomain ?? DEFAULT_DOMAIN),
    ],
    upstream,
  };
}

function refuseLateIdentity({ object, component }: Owned): void {
  if (placeholdersIn(`${object.apiVersion} ${idOf(object)}`).length === 0) return;
  throw new KubeflowError(
    `${component}: the kind, name and namespace of ${idOf(object)} must be plain values, not Outputs, because they name its resource.`,
  );
}

/** What `Kubeflow` installs for these arguments. */
export function composePlatform(
  args: unknown,
  subject: string,
  scope = "",
): { blueprint: Blueprint; bindings: ReadonlyMap<string, Binding> } {
  const { settings, bindings } = check(kubeflowSchema, args, subject, scope);
  const upstream = new Upstream(lockFor(settings));
  const site = siteOf(settings, (key) => upstream.has(key));
  const missing = [...missingPrerequisites(site, site)];
  if (missing.length > 0) {
    const line = ([needed, users]: [string, string[]]): string =>
      `components.${needed}: is off, but ${users.join(", ")} ${users.length > 1 ? "need" : "needs"} it.`;
    throw new KubeflowError(
      `${subject} lacks prerequisites:`,
      ...missing.map(line),
      "Switch each on, use one that exists with `{ existing: {} }` where that is offered, or switch off what needs it.",
    );
  }
  const request = {
    common: settings,
    site,
    overlays: settings.overlays,
    wholeRelease: settings.preset === "all-in-one",
  };
  return { blueprint: compose(request, upstream), bindings };
}
