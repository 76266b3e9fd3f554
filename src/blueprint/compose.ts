import { KubeflowError } from "../errors";
import { idOf, isCrd, isLongRunning, isPlaceholder, type Manifest, placeholdersIn } from "../manifest";
import type { Owned } from "../plan/model";
import { ObjectIndex } from "../plan/object-index";
import { plan } from "../plan/planner";
import { nodeProxyOf } from "../plan/rules/node-proxy";
import { addChecksums } from "../transform/checksum";
import { pinContainers } from "../transform/digests";
import { DEFAULT_DOMAIN, namesDefaultDomain } from "../transform/domain";
import { dropAutoscaledReplicas } from "../transform/normalise";
import { allowSlowStarts } from "../transform/startup";
import type { Blueprint, BuildRequest } from "./blueprint";
import { buildAll } from "./build";
import { checkResult } from "../edits/check-result";
import { applyCommonSettings, pullSecretsFor } from "./common-settings";
import { dropDuplicates, markTwins } from "./duplicates";
import { redirectSecrets, secretGatesOf } from "../credentials/existing-secrets";
import { refusePublished } from "../credentials/published";
import { coverSidecars, openWebhookPorts } from "../edits/sidecars";
import type { Upstream } from "./upstream";
import { UserEdits } from "../edits/user-edits";
import { applyWorkloadSettings } from "../edits/workload-settings";

/** From checked settings to a plan: build each component, apply the common settings and the user's edits, and order. */
export function compose(request: BuildRequest, upstream: Upstream): Blueprint {
  const { catalog } = upstream;
  const { common, prerequisites } = request;
  const settled = prerequisites?.steps ?? [];
  const { results, entries: all, enabled, credentials } = buildAll(request, upstream);
  const built = [...results.values()];
  const originOf = (object: Manifest): string | undefined => upstream.originOf(object);
  const written = (entries: readonly Owned[]): Manifest[] =>
    entries.filter(({ external }) => !external).map(({ object }) => object);

  const distinct = dropDuplicates(all, settled, originOf);
  const shipped = distinct.filter(({ external, isUsers }) => !external && !isUsers);
  const usersOwn = written(distinct.filter(({ isUsers }) => isUsers));
  redirectSecrets(written(shipped), credentials.redirects);
  const meshRequests = built.flatMap((result) => result.meshRequest ?? []);
  const mesh = catalog.shared.meshOf(enabled);
  const platform = { catalog, common, enabled, mesh, results };
  const digests = upstream.release.lock.images;
  const images = applyCommonSettings(
    [...written(shipped), ...meshRequests.flatMap(({ objects }) => objects)],
    usersOwn,
    platform,
    digests,
  );
  const index = new ObjectIndex([...settled, ...distinct], catalog.facts);
  coverSidecars(shipped, index);
  const forWorkloads = applyWorkloadSettings(shipped, index, catalog.workloadOf, common);
  const added = [
    ...forWorkloads.added,
    ...openWebhookPorts(shipped, index, mesh),
    ...pullSecretsFor(distinct, settled, platform),
  ];

  const edited = new UserEdits([...distinct, ...added], common, (object) => upstream.filesOf(object));
  const entries = markTwins(dropDuplicates(edited.entries, settled, originOf));
  entries.forEach(refuseLateIdentity);
  for (const result of built) result.afterEdits?.(written(entries));
  const unpinned = pinContainers(written(entries), digests, images);
  // This follows the user's edits, so that a startup probe asks what a patched liveness probe does.
  allowSlowStarts(written(entries.filter(({ isUsers }) => !isUsers)));
  const doubts = checkResult(
    entries,
    settled,
    common,
    edited,
    ({ object, component, isUsers }) => (isUsers && originOf(object)) || catalog.settingsPathOf(component),
  );
  refusePublished(written(entries.filter(({ isUsers }) => !isUsers)), common);
  dropAutoscaledReplicas(written(entries));
  addChecksums(written(entries), written([...settled, ...entries]), (object) =>
    built.reduce((view, result) => result.forChecksum?.(view) ?? view, object),
  );
  const objects = entries.map((entry) => ({
    ...entry,
    readyCondition: catalog.readyConditionOf(entry.object),
    podMark: isLongRunning(entry.object) ? nodeProxyOf(entry.object, catalog.facts)?.mark : undefined,
    secretGates: secretGatesOf(entry.object, credentials.redirects),
  }));

  return {
    ...platform,
    plan: plan({ objects, settled, facts: catalog.facts }),
    credentials: credentials.declared,
    images,
    meshRequests,
    isAuthored: (object) => usersOwn.includes(object) || edited.settingsOf(object).length > 0,
    authorOf: (object) => edited.settingsOf(object).join(", ") || originOf(object),
    warnings: [
      ...built.flatMap((result) => result.warnings ?? []),
      ...meshRequests.map((each) => each.describe().warning),
      ...domainWarnings(usersOwn, common.clusterDomain),
      ...forWorkloads.warnings,
      ...unpinned,
      ...doubts,
    ],
    upstream,
    copy: (live = request.live) => compose({ ...request, live }, upstream),
  };
}

function refuseLateIdentity({ object, component }: Owned): void {
  if (placeholdersIn(`${object.apiVersion} ${idOf(object)}`).length === 0) return;
  throw new KubeflowError(
    `${component}: the kind, name and namespace of ${idOf(object)} must be plain values, not Outputs, because they name its resource.`,
  );
}

/**
 * The user's own objects are never rewritten, so one that names the default domain on another cluster gets a warning.
 */
function domainWarnings(usersOwn: readonly Manifest[], clusterDomain = DEFAULT_DOMAIN): string[] {
  if (clusterDomain === DEFAULT_DOMAIN || isPlaceholder(clusterDomain)) return [];
  const found = usersOwn.filter((object) => !isCrd(object) && namesDefaultDomain(JSON.stringify(object)));
  return found.map(
    (object) =>
      `${idOf(object)} names ${DEFAULT_DOMAIN}, which is not this cluster's domain. It is sent as you wrote it.`,
  );
}
