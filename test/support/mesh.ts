// Judges a request by rendered DENY policies, as Istio documents them. Only a cluster shows that a sidecar agrees.
import { selects } from "../../src/manifest";

export const GATEWAY = "cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account";

function fits(pattern, value) {
  if (value === undefined) return false;
  if (pattern.includes("{*")) {
    const parts = pattern
      .split("/")
      .map((part) => ({ "{*}": "[^/]+", "{**}": ".*" })[part] ?? part.replaceAll(".", "\\."));
    return new RegExp(`^${parts.join("/")}$`).test(value);
  }
  if (pattern.startsWith("*")) return value.endsWith(pattern.slice(1));
  return pattern.endsWith("*") ? value.startsWith(pattern.slice(0, -1)) : pattern === value;
}

/** Whether no DENY policy stops `route`, such as "GET /a". With no route, the stream is not HTTP. */
export function passes(objects, workload, port, route?, { caller = undefined as any, headers = {} } = {}) {
  const [method, url] = route?.split(" ") ?? [];
  const given = { ports: String(port), principals: caller, methods: method, paths: url?.split("?")[0] };
  const holds = ([field, patterns]) => {
    const name = field.replace(/^not/, "").toLowerCase();
    if (!(name in given)) throw new Error(`No test knows the field ${field}.`);
    if (!route && /methods|paths/.test(name)) return true;
    return patterns.some((pattern) => fits(pattern, given[name])) !== field.startsWith("not");
  };
  const some = (clauses, key) => !clauses || clauses.some((clause) => Object.entries<any>(clause[key]).every(holds));
  const condition = ({ key, values, notValues }) => {
    const has = (patterns) => patterns.some((pattern) => fits(pattern, headers[/\[(.*)\]/.exec(key)![1]]));
    return !route || ((!values || has(values)) && (!notValues || !has(notValues)));
  };
  return !objects
    .filter(({ kind, spec }) => kind === "AuthorizationPolicy" && spec.action === "DENY")
    .filter(({ metadata }) => metadata.namespace === workload.metadata.namespace)
    .filter(({ spec }) => selects(spec.selector, workload.spec.template.metadata.labels))
    .flatMap(({ spec }) => spec.rules)
    .some(({ from, to, when = [] }) => some(from, "source") && some(to, "operation") && when.every(condition));
}
