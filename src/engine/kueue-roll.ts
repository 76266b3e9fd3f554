import * as pulumi from "@pulumi/pulumi";
import type { Integration } from "../catalog/integrations";
import type { Cluster } from "../cluster/cluster";
import {
  type IntegrationCondition,
  nextRoll,
  observeIntegrations,
  type Roll,
  withDisabled,
} from "../cluster/integrations";
import { ownerOf } from "../cluster/inventory";
import { fingerprint } from "../manifest/digest";
import { annotate, type Loose, type Manifest, PREFIX } from "../manifest/manifest";

const ARRIVALS = `${PREFIX}/available-integrations`;
const REVISION = `${PREFIX}/integrations-revision`;

export type Conditions = Record<string, IntegrationCondition>;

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

export interface RollArgs {
  readonly deployment: Manifest;
  readonly watched: readonly Integration[];
  /** Settles once the integrations' CRDs that this stack installs exist, and is unknown while any is only planned. */
  readonly definitions: pulumi.Output<unknown>;
  readonly cluster: Promise<Cluster | undefined>;
  readonly owner: string;
  /** The Deployment as the last run left it, for a preview that cannot reach the cluster. */
  recorded(): Promise<Manifest | undefined>;
}

/**
 * Kueue sets up its integrations as it starts, so its pod template must change when one arrives, and only then. The
 * live Deployment is the memory of the last run.
 */
export function rollOnArrival(
  props: Loose,
  { deployment, watched, definitions, cluster, owner, recorded }: RollArgs,
): pulumi.Output<Conditions> {
  const outcome = definitions.apply(async (): Promise<Outcome> => {
    const reachable = await cluster;
    if (!reachable) {
      const last = rollOf(await recorded());
      return last ? asLastSeen(watched, last) : unchecked(watched);
    }
    const { conditions, arrivals } = await observeIntegrations(reachable, watched, (crd) => ownerOf(crd) === owner);
    return { conditions, roll: nextRoll(rollOf(await reachable.get(deployment)), arrivals) };
  });
  annotate(props, { [ARRIVALS]: outcome.apply(({ roll }) => JSON.stringify(roll.arrivals)) as Loose });
  annotate(props.spec.template, { [REVISION]: outcome.roll.revision as Loose });
  return outcome.conditions;
}
