import { fromSecret, type Manifest, podSpecOf, type V1Container } from "../../manifest";

const FOLDER = "/var/run/root-password";

/** The statements are for a database that exists, because the image sets the password of a new one by itself. */
const MYSQL_SCRIPT = String.raw`set -eu
case "$PASSWORD" in *[[:space:]\'\"\\]*) echo "The password must have no space, quote or backslash." >&2; exit 1 ;; esac
echo "DO 0;" >${FOLDER}/init.sql
[ ! -d "$DATA/mysql" ] || for host in localhost %; do
  echo "ALTER USER IF EXISTS 'root'@'$host' IDENTIFIED BY '$PASSWORD';"
done >>${FOLDER}/init.sql
`;

/** MySQL keeps the password that it was initialised with. This makes it take the one in a Secret each time that it starts. */
export function followPassword(server: Manifest, secret: Manifest, key: string): void {
  const spec = podSpecOf(server);
  const [main] = spec.containers;
  const { image, securityContext, args = [] } = main;
  const volume = { name: "root-password", emptyDir: { medium: "Memory" } };
  main.volumeMounts = [...(main.volumeMounts ?? []), { name: volume.name, mountPath: FOLDER }];
  main.args = [...args, `--init-file=${FOLDER}/init.sql`];
  const writer: V1Container = {
    name: "root-password",
    image,
    command: ["sh", "-c", MYSQL_SCRIPT],
    env: [
      { name: "DATA", value: args.includes("--datadir") ? args[args.indexOf("--datadir") + 1] : "/var/lib/mysql" },
      { name: "PASSWORD", ...fromSecret(secret.metadata.name, key) },
    ],
    ...structuredClone({ securityContext, volumeMounts: main.volumeMounts }),
  };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
  spec.volumes = [...(spec.volumes ?? []), volume];
}

/**
 * PostgreSQL's single-user mode needs no password. The kubelet opens a volume to its group, which the server refuses. The
 * password also lands in its client's URL as it is.
 */
const POSTGRES_SCRIPT = String.raw`set -eu
case "$POSTGRES_PASSWORD" in *[!A-Za-z0-9._~-]*) echo "The password may have only letters, digits and . _ ~ -" >&2; exit 1 ;; esac
[ -s "$PGDATA/PG_VERSION" ] || exit 0
chmod 0700 "$PGDATA"
echo "ALTER ROLE \"$POSTGRES_USER\" PASSWORD '$POSTGRES_PASSWORD'" | postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres
`;

/** PostgreSQL too keeps its first password. This gives it the one in its variables each time that it starts. */
export function followPostgresPassword(server: Manifest): void {
  const spec = podSpecOf(server);
  const { image, env, envFrom, securityContext, volumeMounts } = structuredClone(spec.containers[0]);
  const command = ["sh", "-c", POSTGRES_SCRIPT];
  const writer = { name: "root-password", image, command, env, envFrom, securityContext, volumeMounts };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
}
