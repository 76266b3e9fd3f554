// No NetworkPolicy can tell the API server from a team's pod on every network, so a webhook's port is open to both.
import { grant } from "../../edits/grants";
import { findObject, type Manifest } from "../../manifest";
import { accountOf } from "../../plan/access";
import { addNodeProgram, type ListenOn, mustFind, programsOf, vacatePort } from "../base";
import { PROFILE_LABELS } from "./label";

export const GATE = "gate";

/** A webhook whose answers hold what it has read in the namespace that a review names. */
export interface GatedWebhook {
  readonly deployment: string;
  /** Its Service, and the port of that which the API server calls. */
  readonly service: readonly [name: string, port: number];
  /** The container's port, which the gate takes over. */
  readonly port: number;
  /** Upstream's network policies leave the program's new port closed. */
  readonly listenOn: ListenOn;
}

/** Puts runtime/gate.cjs in front of a webhook, and returns the objects to add. A fork may lack the webhook. */
export function gateWebhook(objects: readonly Manifest[], webhook: GatedWebhook): Manifest[] {
  const workload = findObject(objects, "Deployment", webhook.deployment);
  if (!workload) return [];
  const { port, service } = webhook;
  // Under a wrong name the gate would never learn where the API server calls from.
  mustFind(objects, "Service", service[0]);
  const { declared, behind } = vacatePort(workload, port, webhook.listenOn);

  const { namespace } = workload.metadata;
  const target = `http:${service.join(":")}`;
  const proxy = `/api/v1/namespaces/${namespace}/services/${target}/proxy`;
  const files = addNodeProgram(workload, {
    name: GATE,
    port: declared,
    files: programsOf("profiles", `${GATE}.cjs`),
    settings: { port, behind, proxy, profileLabels: PROFILE_LABELS },
  });
  const { name } = files.metadata;
  const account = [{ kind: "ServiceAccount", name: accountOf(workload), namespace }];
  const findsCallers = [
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
    { apiGroups: [""], resources: ["namespaces"], verbs: ["get"] },
  ];
  const callsItself = { apiGroups: [""], resources: ["services/proxy"], resourceNames: [target], verbs: ["get"] };
  return [files, ...grant({ name }, findsCallers, account), ...grant({ name, namespace }, [callsItself], account)];
}
