import { fromSecret, type Manifest, podSpecOf, type V1Container } from "../../manifest";
import { programOf } from "./programs";

const FOLDER = "/var/run/root-password";
const STATEMENTS = `${FOLDER}/init.sql`;

/** MySQL keeps the password that it was initialised with. This makes it take the one in a Secret each time that it starts. */
export function followPassword(server: Manifest, secret: Manifest, key: string): void {
  const spec = podSpecOf(server);
  const [main] = spec.containers;
  const { image, securityContext, args = [] } = main;
  const volume = { name: "root-password", emptyDir: { medium: "Memory" } };
  main.volumeMounts = [...(main.volumeMounts ?? []), { name: volume.name, mountPath: FOLDER }];
  main.args = [...args, `--init-file=${STATEMENTS}`];
  const writer: V1Container = {
    name: "root-password",
    image,
    command: ["sh", "-c", programOf("base", "mysql-password.sh")],
    env: [
      { name: "DATA", value: args.includes("--datadir") ? args[args.indexOf("--datadir") + 1] : "/var/lib/mysql" },
      { name: "STATEMENTS", value: STATEMENTS },
      { name: "PASSWORD", ...fromSecret(secret.metadata.name, key) },
    ],
    ...structuredClone({ securityContext, volumeMounts: main.volumeMounts }),
  };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
  spec.volumes = [...(spec.volumes ?? []), volume];
}

/** PostgreSQL too keeps its first password. This gives it the one in its variables each time that it starts. */
export function followPostgresPassword(server: Manifest): void {
  const spec = podSpecOf(server);
  const { image, env, envFrom, securityContext, volumeMounts } = structuredClone(spec.containers[0]);
  const command = ["sh", "-c", programOf("base", "postgres-password.sh")];
  const writer = { name: "root-password", image, command, env, envFrom, securityContext, volumeMounts };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
}
