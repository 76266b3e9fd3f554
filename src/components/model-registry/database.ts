import { type Credentials, setSecretValue } from "../../credentials/credentials";
import { ReleaseMismatch } from "../../errors";
import { annotate, type Manifest, podSpecOf } from "../../manifest";
import { mustFind, without } from "../base";
import type { ModelRegistryConfig } from "./settings";

/** Upstream's name, `metadb`, is also that of Pipelines' metadata, which may be on the same server. */
export const DATABASE = "model_registry";
const BUNDLED = /@tcp\(model-registry-db:.*$/;

/** Points the server at an external MySQL, and drops the bundled one. */
export function useDatabase(
  objects: readonly Manifest[],
  { host, port, username, password, tls }: NonNullable<ModelRegistryConfig["database"]>,
  credentials: Credentials,
): Manifest[] {
  const server = mustFind(objects, "Deployment", "model-registry-deployment");
  const [container] = podSpecOf(server).containers;
  if (!container.args?.some((each) => BUNDLED.test(each)))
    throw new ReleaseMismatch(
      "components.modelRegistry.database: this release does not set its server up for MySQL.",
      "Leave `database` out, and make the change with `patches`.",
    );
  const address = `@tcp(${host}:${port})/${DATABASE}?charset=utf8mb4${tls ? "&tls=true" : ""}`;
  container.args = container.args.map((each) => each.replace(BUNDLED, () => address));
  // MySQL's server speaks first, which a sidecar does not expect.
  annotate(server.spec.template, { "traffic.sidecar.istio.io/excludeOutboundPorts": port });
  const secret = mustFind(objects, "Secret", "model-registry-db-secrets");
  setSecretValue(secret, "MYSQL_USER_NAME", username);
  credentials.supply({ secret, key: "MYSQL_ROOT_PASSWORD" }, password, "components.modelRegistry.database.password");
  return without(objects, /^(model-registry-db|metadata-mysql)$/);
}
