import { type Credentials, setSecretValue } from "../../blueprint/credentials";
import type { Chosen } from "../../config/credentials";
import { KubeflowError } from "../../errors";
import { fromSecret, type Manifest, podSpecOf, setEnv } from "../../manifest";
import { CA_FILE } from "../../transform/trusted-ca";
import { firstContainer, followPassword, mustFind, serverOf, without } from "../base";
import type { PipelinesConfig } from "./settings";

export function secureBundledDatabase(
  objects: Manifest[],
  credentials: Credentials,
  chosen: Chosen | undefined,
): Manifest[] {
  const secret = mustFind(objects, "Secret", "mysql-secret");
  credentials.generate(
    "pipelines",
    "databasePassword",
    { secret, key: "password", server: serverOf(objects, /^mysql/) },
    chosen,
  );
  const server = firstContainer(objects, "mysql");
  setEnv(server, "MYSQL_ALLOW_EMPTY_PASSWORD", undefined);
  setEnv(server, "MYSQL_ROOT_PASSWORD", fromSecret(secret.metadata.name, "password"));
  // Upstream has no probe, so the pod is Ready while MySQL is still setting up. It takes TCP connections only after that.
  server.readinessProbe ??= {
    exec: { command: ["mysqladmin", "ping", "--host=127.0.0.1"] },
    periodSeconds: 5,
    timeoutSeconds: 5,
  };
  if (chosen) followPassword(mustFind(objects, "Deployment", "mysql"), secret, "password");
  return objects;
}

export function useDatabase(
  objects: Manifest[],
  { host, port, username, password, tls }: NonNullable<PipelinesConfig["database"]>,
  credentials: Credentials,
  trustedCa: string | undefined,
): Manifest[] {
  // The metadata server and the cache read the first pair, and the API server the second.
  Object.assign(mustFind(objects, "ConfigMap", "pipeline-install-config").data, {
    dbHost: host,
    dbPort: port,
    mysqlHost: host,
    mysqlPort: port,
  });
  const secret = mustFind(objects, "Secret", "mysql-secret");
  setSecretValue(secret, "username", username);
  credentials.supply({ secret, key: "password" }, password, "components.pipelines.database.password");
  if (tls && !trustedCa) {
    throw new KubeflowError(
      "trustedCa: is required with `components.pipelines.database.tls`, because the metadata server has no CAs of its own.",
      "Give the CA of the database's certificate, even if it is a public one.",
    );
  }
  if (tls) connectOverTls(objects);
  return without(objects, /^(mysql|mysql-pv-claim|ml-pipeline-mysql)$/);
}

const DRIVER_OPTIONS = '{"tls":"true"}';
const SERVER_CONFIG = "/var/run/metadata/server.pbtxt";

/** The file is in the text format of Protocol Buffers, in which a backslash and a quote must be escaped. */
const WRITE_SERVER_CONFIG = String.raw`set -eu
field() { printf '%s: "' "$1"; printf %s "$2" | sed 's/[\\"]/\\&/g'; echo '"'; }
{
  echo "connection_config { mysql { port: $MYSQL_PORT"
  field host "$MYSQL_HOST"
  field database "$MYSQL_DATABASE"
  field user "$DBCONFIG_USER"
  field password "$DBCONFIG_PASSWORD"
  echo 'ssl_options { ca: "${CA_FILE}" verify_server_cert: true } } }'
  echo "migration_options { enable_upgrade_migration: true }"
} >${SERVER_CONFIG}
`;

function connectOverTls(objects: readonly Manifest[]): void {
  setEnv(firstContainer(objects, "ml-pipeline"), "DBCONFIG_MYSQLCONFIG_EXTRAPARAMS", DRIVER_OPTIONS);
  firstContainer(objects, "cache-server").args?.push(`--db_extra_params=${DRIVER_OPTIONS}`);
  // The metadata server takes TLS options only from a file, which must then hold the password as well.
  const spec = podSpecOf(mustFind(objects, "Deployment", "metadata-grpc-deployment"));
  const [server] = spec.containers;
  const { image, env, securityContext, args = [], volumeMounts = [] } = server;
  const mount = { name: "server-config", mountPath: "/var/run/metadata" };
  const writer = {
    name: mount.name,
    image,
    command: ["sh", "-c", WRITE_SERVER_CONFIG],
    env,
    securityContext,
    volumeMounts: [mount],
  };
  spec.initContainers = [...(spec.initContainers ?? []), structuredClone(writer)];
  spec.volumes = [...(spec.volumes ?? []), { name: mount.name, emptyDir: { medium: "Memory" } }];
  server.volumeMounts = [...volumeMounts, mount];
  server.args = [
    ...args.filter((flag) => !/^--(mysql_config_|enable_database_upgrade)/.test(flag)),
    `--metadata_store_server_config_file=${SERVER_CONFIG}`,
  ];
}
