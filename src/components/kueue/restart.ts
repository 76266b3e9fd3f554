import * as pulumi from "@pulumi/pulumi";
import { ownSteps } from "../../blueprint/blueprint";
import { CRD, named } from "../../cluster/cluster";
import { ownerOf } from "../../cluster/inventory";
import type { Installation } from "../../engine/installation";
import { annotate, fingerprint, keyOf, type Manifest, PREFIX } from "../../manifest";
import { nextRoll, observeIntegrations, REVISION, withDisabled } from "./integrations";
import type { Integration, IntegrationCondition, KueueResult, Roll } from "./integrations";

const ARRIVALS = `${PREFIX}/available-integrations`;

type Conditions = Record<string, IntegrationCondition>;

interface Outcome {
  roll: Roll;
  conditions: Conditions;
}

function rollOf(live: Manifest | undefined): Roll | undefined {
  const [arrivals, revision] = [
    live?.metadata.annotations?.[ARRIVALS],
    live?.spec.template.metadata?.annotations?.[REVISION],
  ];
  return arrivals && revision ? { arrivals: JSON.parse(arrivals), revision } : undefined;
}

/** With no cluster to ask, any change to the list of integrations restarts Kueue. */
function unchecked(watched: readonly Integration[]): Outcome {
  const condition = (integration: Integration): IntegrationCondition => ({
    status: false,
    reason: watched.includes(integration) ? "NotChecked" : "NotEnabled",
    missingCrds: [],
  });
  return {
    roll: { arrivals: {}, revision: fingerprint(watched) },
    conditions: Object.fromEntries(withDisabled(watched).map((each) => [each.name, condition(each)])),
  };
}

function asLastSeen(watched: readonly Integration[], roll: Roll): Outcome {
  const condition = (integration: Integration): IntegrationCondition => {
    const [isOn, wasThere] = [watched.includes(integration), integration.name in roll.arrivals];
    const reason = !isOn ? "NotEnabled" : wasThere ? "Available" : "CrdsMissing";
    return { status: isOn && wasThere, reason, missingCrds: wasThere ? [] : [...integration.crds] };
  };
  return { roll, conditions: Object.fromEntries(withDisabled(watched).map((each) => [each.name, condition(each)])) };
}

/**
 * Kueue sets up its integrations as it starts, so its pod template must change when one arrives, and only then. The
 * annotations of the live Deployment record which ones the last run saw.
 */
export function restartOnArrival({ blueprint, scheduler, started, edits }: Installation): pulumi.Output<Conditions> {
  const built: KueueResult | undefined = blueprint.results.get("kueue");
  const manager = ownSteps(blueprint).find(({ object }) => object === built?.manager);
  if (!manager) return pulumi.output<Conditions>({});
  const deployment = manager.object;
  const watched = built?.watches ?? [];
  const keys = watched.flatMap(({ crds }) => crds).map((name) => keyOf(named(CRD, name)));
  // These ids resolve once the CRDs that this stack installs exist. In a preview they are unknown while any of those is
  // yet to be created.
  const ids = pulumi.output(scheduler.resourcesOf(keys).then((all) => all.map(({ id }) => id)));
  const outcome = ids.apply(async (): Promise<Outcome> => {
    const { mode, cluster, snapshot, readState } = await started;
    if (!mode.gates || mode.target === "mocks") return unchecked(watched);
    if (!cluster) {
      const last = mode.isPreview ? rollOf((await readState()).find(deployment)) : undefined;
      return last ? asLastSeen(watched, last) : unchecked(watched);
    }
    const { conditions, arrivals } = await observeIntegrations(
      cluster,
      watched,
      (crd) => ownerOf(crd) === snapshot.owner,
    );
    return { conditions, roll: nextRoll(rollOf(await cluster.get(deployment)), arrivals) };
  });
  edits.set(manager.key, (inputs) => {
    annotate(inputs, { [ARRIVALS]: outcome.apply(({ roll }) => JSON.stringify(roll.arrivals)) });
    annotate(inputs.spec.template, { [REVISION]: outcome.roll.revision });
  });
  return outcome.conditions;
}
