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
import { dropAutoscaledReplicas } from "../transform/normalise";
import { domainWarnings, loginWarnings, meshWarnings } from "./advice";
import type { Blueprint, Request } from "./blueprint";
import { checkResult } from "./check-result";
import { draftAll } from "./drafts";
import { dropDuplicates, markTwins } from "./duplicates";
import { fitToCluster, pullSecretsFor } from "./fit";
import { coverSidecars, openWebhookPorts } from "./fit-mesh";
import { missingPrerequisites, siteOf } from "./site";
import { UserEdits } from "./user-edits";

/** From checked settings to a plan: draft, fit to the cluster, apply the user's edits, and order. */
export function compose(request: Request, upstream = new Upstream(lockFor(request.common))): Blueprint {
  const { common } = request;
  const settled = request.precedent?.steps ?? [];
  const { drafts, entries: all, site, credentials } = draftAll(request, upstream);
  const distinct = (entries: readonly Owned[]): Owned[] =>
    dropDuplicates(entries, settled, (object) => upstream.originOf(object));

  const drafted = distinct(all);
  const requests = [...drafts.values()].flatMap((draft) => draft.requests ?? []);
  const written = (entries: readonly Owned[]): Owned["object"][] =>
    entries.filter(({ external }) => !external).map(({ object }) => object);
  const shipped = drafted.filter(({ external, isUsers }) => !external && !isUsers);
  const usersOwn = written(drafted.filter(({ isUsers }) => isUsers));
  const images = fitToCluster([...written(shipped), ...requests], usersOwn, common, site);
  const mesh = { rootNamespace: meshNamespaceOf(site), isExisting: site.istio?.existing !== undefined };
  const index = new ObjectIndex([...settled, ...drafted], FACTS);
  coverSidecars(shipped, index);
  const added = [...openWebhookPorts(shipped, index, mesh), ...pullSecretsFor(drafted, settled, common)];
  const edited = new UserEdits([...drafted, ...added], common);
  const entries = markTwins(distinct(edited.entries));
  entries.forEach(refuseLateIdentity);
  const doubts = checkResult(entries, settled, common, edited, (object) => upstream.originOf(object));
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
    moves: [...drafts.values()].flatMap(({ moved }) => moved ?? []),
    meshRequests: requests,
    isAuthored: (object) => usersOwn.includes(object) || edited.settingsOf(object).length > 0,
    authorOf: (object) => edited.settingsOf(object).join(", ") || upstream.originOf(object),
    warnings: [
      ...[...drafts.values()].flatMap((draft) => draft.warnings ?? []),
      ...(request.precedent ? [] : loginWarnings(request.site, site)),
      ...meshWarnings(requests, common.clusterDomain),
      ...domainWarnings(usersOwn, common.clusterDomain),
      ...doubts,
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
