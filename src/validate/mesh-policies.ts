import { idOf, type Manifest, selects } from "../manifest";
import type { ObjectIndex } from "../plan/object-index";
import { podLabelsOf } from "../plan/injection";
import type { Mesh } from "./sidecar";

/**
 * Why a sidecar turns away the API server, or undefined if it does not. The API server has no identity in the mesh,
 * and the sidecar sees its TLS as an opaque TCP stream.
 */
export function sidecarRefusal(workload: Manifest, port: number, index: ObjectIndex, mesh: Mesh): string | undefined {
  const { namespace } = workload.metadata;
  const labels = podLabelsOf(workload, index);
  const policiesIn = (home: string | undefined, kind: string): Manifest[] =>
    index
      .inNamespace(home, kind)
      .filter(({ spec = {} }) => !spec.targetRef && !spec.targetRefs && selects(spec.selector, labels));

  const local = policiesIn(namespace, "PeerAuthentication");
  const narrowestFirst = [
    ...local.filter(({ spec }) => spec?.selector),
    ...[...local, ...policiesIn(mesh.rootNamespace, "PeerAuthentication")].filter(({ spec }) => !spec?.selector),
  ];
  const deciding = narrowestFirst.find((policy) => mtlsModeOf(policy, port));
  if (deciding && mtlsModeOf(deciding, port) === "STRICT") return `${idOf(deciding)} demands mutual TLS`;
  if (!deciding && mesh.isExisting) return "the existing mesh may demand mutual TLS";

  const policies = [namespace, mesh.rootNamespace]
    .flatMap((home) => policiesIn(home, "AuthorizationPolicy"))
    .filter(({ metadata }) => metadata.annotations?.["istio.io/dry-run"] !== "true");
  const withAction = (...actions: string[]): Manifest[] =>
    policies.filter(({ spec }) => actions.includes(spec?.action ?? "ALLOW"));
  const denying = withAction("DENY", "CUSTOM").find((policy) => matches(policy, port, false));
  if (denying) return `${idOf(denying)} denies it`;
  const allowing = withAction("ALLOW");
  if (allowing.some((policy) => matches(policy, port, true))) return undefined;
  if (allowing.length > 0) return `${idOf(allowing[0])} applies, and no AuthorizationPolicy allows it`;
  return mesh.isExisting ? "the existing mesh may deny by default, and no AuthorizationPolicy allows it" : undefined;
}

function mtlsModeOf({ spec }: Manifest, port: number): string | undefined {
  return [spec?.portLevelMtls?.[port]?.mode, spec?.mtls?.mode].find((mode) => mode && mode !== "UNSET");
}

/** The parts of an AuthorizationPolicy's rule. A clause has one key, `source` or `operation`. */
type Clause = Record<string, Record<string, string[]> | undefined>;
type PolicyRule = { from?: Clause[]; to?: Clause[]; when?: { key: string; values?: string[]; notValues?: string[] }[] };

const IDENTITY = /^(principals|namespaces|serviceAccounts|source\.(principal|namespace|serviceAccount))$/i;
const PORT = /^(ports|destination\.port)$/i;
const HTTP_ONLY = /^(hosts|methods|paths|requestPrincipals|request\..*)$/i;

function matches({ spec }: Manifest, port: number, isAllow: boolean): boolean {
  const holds = (attribute: string, values: unknown[] | undefined, isNegated: boolean): boolean => {
    if (!values?.length) return true;
    if (IDENTITY.test(attribute)) return isNegated;
    if (PORT.test(attribute)) return values.map(String).includes(String(port)) !== isNegated;
    // On a TCP stream, Istio drops an ALLOW rule that has HTTP conditions, and drops only the conditions from a DENY rule.
    if (HTTP_ONLY.test(attribute)) return !isAllow;
    // The API server's address is unknown here, so a rule about addresses is taken to have been written with it in mind.
    return values.includes("0.0.0.0/0") ? !isNegated : isAllow;
  };
  const allHold = (fields: Record<string, unknown[]> = {}): boolean =>
    Object.entries(fields).every(([name, values]) => holds(name.replace(/^not/, ""), values, name.startsWith("not")));
  const anyHolds = (entries: Clause[] | undefined, key: string): boolean =>
    !entries?.length || entries.some((entry) => allHold(entry[key]));
  return (spec?.rules ?? []).some(
    ({ from, to, when = [] }: PolicyRule) =>
      anyHolds(from, "source") &&
      anyHolds(to, "operation") &&
      when.every(({ key, values, notValues }) => holds(key, values, false) && holds(key, notValues, true)),
  );
}
