import { fromSecret, type Manifest, podSpecOf, type V1Container } from "../../manifest";

const FOLDER = "/var/run/root-password";

/** The statements are for a database that exists, because the image sets the password of a new one by itself. */
const SCRIPT = String.raw`set -eu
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
    command: ["sh", "-c", SCRIPT],
    env: [
      { name: "DATA", value: args.includes("--datadir") ? args[args.indexOf("--datadir") + 1] : "/var/lib/mysql" },
      { name: "PASSWORD", ...fromSecret(secret.metadata.name, key) },
    ],
    ...structuredClone({ securityContext, volumeMounts: main.volumeMounts }),
  };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
  spec.volumes = [...(spec.volumes ?? []), volume];
}
