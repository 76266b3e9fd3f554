import { KubeflowError } from "../../errors";
import { findObject, type Manifest, podSpecOf } from "../../manifest";
import { mustFind, programOf } from "../base";

const CONFIG = "/config/config.json";
const WRITER = "workspace-config";
const VOLUME = "config-with-workspace";

/**
 * The API server refuses a pipeline whose workspace names no class, unless its `config.json` has a default claim. That
 * file is in the image, differs between versions, and cannot be added to by a variable, so the pod amends its own copy.
 */
export function giveWorkspacesClass(objects: readonly Manifest[], className: string): void {
  const spec = podSpecOf(mustFind(objects, "Deployment", "ml-pipeline"));
  const [server] = spec.containers;
  const { image, imagePullPolicy, resources, securityContext, volumeMounts = [] } = structuredClone(server);
  const workspace = { VolumeClaimTemplateSpec: { accessModes: ["ReadWriteOnce"], storageClassName: className } };
  const writer = {
    name: WRITER,
    command: ["sh", "-ec", programOf("pipelines", "add-workspace.sh"), CONFIG, "/amended/config.json"],
    env: [{ name: "WORKSPACE", value: JSON.stringify(workspace) }],
    volumeMounts: [...volumeMounts, { name: VOLUME, mountPath: "/amended" }],
    ...{ image, imagePullPolicy, resources, securityContext },
  };
  spec.initContainers = [...(spec.initContainers ?? []), writer];
  spec.volumes = [...(spec.volumes ?? []), { name: VOLUME, emptyDir: {} }];
  server.volumeMounts = [
    ...(server.volumeMounts ?? []).filter(({ mountPath }) => mountPath !== CONFIG),
    { name: VOLUME, mountPath: CONFIG, subPath: "config.json", readOnly: true },
  ];
}

/** After the user's edits, the file must still be written, and from the image that the server now runs. */
export function followEditedServer(objects: readonly Manifest[]): void {
  const server = findObject(objects, "Deployment", "ml-pipeline");
  const { containers, initContainers = [] } = server ? podSpecOf(server) : { containers: [] };
  const reader = containers.find(({ volumeMounts = [] }) => volumeMounts.some(({ name }) => name === VOLUME));
  const writer = initContainers.find(({ name }) => name === WRITER);
  if (reader && writer) writer.image = reader.image;
  else if (reader)
    throw new KubeflowError(
      `patches: Deployment/ml-pipeline has lost the init container ${WRITER}, which \`storage.className\` needs.`,
      "Add to the list with the path /spec/template/spec/initContainers/-, and do not replace it.",
    );
}
