import type { Common } from "../config/common";
import { setEnv, type V1Container } from "../manifest";
import { DEFAULT_DOMAIN } from "./domain";

const LOCAL = ["localhost", "127.0.0.1", "::1"];
/** The kubelet puts the API server's address in. Some clusters take it from a public range. */
const API_SERVER = ["$(KUBERNETES_SERVICE_HOST)", "kubernetes.default"];
const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"];
/** Pods get their cloud identity from these. Python's clients read no ranges, so each is named. */
const METADATA = ["169.254.169.254", "169.254.170.23", "metadata.google.internal"];
/** Pipelines' programs call Services by these short names. */
const SHORT_NAMES = [".kubeflow", "metadata-grpc-service"];

/** Go reads the variables in upper case first, and curl only `http_proxy` in lower case, so both are set. */
export function useProxy(container: V1Container, { proxy, clusterDomain = DEFAULT_DOMAIN }: Common): void {
  if (!proxy) return;
  const given = (proxy.noProxy ?? []).map((each) => each.replace(/^\*/, ""));
  const direct = [
    ...LOCAL,
    ...API_SERVER,
    ".svc",
    `.${clusterDomain}`,
    ...SHORT_NAMES,
    ...PRIVATE,
    ...METADATA,
    ...given,
  ];
  const variables = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: direct.join() };
  for (const [name, value] of Object.entries(variables))
    for (const spelling of [name, name.toLowerCase()]) setEnv(container, spelling, value);
}
