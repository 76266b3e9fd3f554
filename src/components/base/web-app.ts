import { KubeflowError } from "../../errors";
import { findObject, type Manifest, setEnv, type V1Container } from "../../manifest";
import { DEFAULT_DOMAIN } from "../../transform/domain";

/** A session's cookie holds the provider's tokens, and can be longer than the 8190 bytes that Gunicorn takes in a header. */
export function acceptLongCookies(objects: readonly Manifest[], deployment: string): void {
  const container: V1Container | undefined = findObject(objects, "Deployment", deployment)?.spec.template.spec
    .containers[0];
  if (container && !container.env?.some(({ name }) => name === "GUNICORN_CMD_ARGS"))
    setEnv(container, "GUNICORN_CMD_ARGS", "--limit-request-field_size 32000");
}

/** For a component whose controller writes `cluster.local` into each route, and has no setting for another domain. */
export function refuseOtherDomain(component: string, clusterDomain = DEFAULT_DOMAIN): void {
  if (clusterDomain === DEFAULT_DOMAIN) return;
  throw new KubeflowError(
    `components.${component}: its controller has the domain ${DEFAULT_DOMAIN} built in, so under \`clusterDomain\` nothing that it starts could be opened.`,
    "Set `components.tensorboards` and `components.volumes` to false. Neither can follow another domain.",
  );
}
