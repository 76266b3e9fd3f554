import { type Blueprint, ownObjects } from "../../blueprint/blueprint";
import { notYet, OK } from "../../cluster/poll";
import { type Manifest, readEmbeddedYaml, type V1Container } from "../../manifest";
import { untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { mustFind } from "../base";

/** What the notebook form would start if nobody changed its image. */
function notebookIn(name: string, namespace: string, blueprint: Blueprint): Manifest {
  const { data } = mustFind(ownObjects(blueprint), "ConfigMap", "jupyter-web-app-config");
  const image: string = readEmbeddedYaml(data, "spawner_ui_config.yaml").spawnerFormDefaults.image.value;
  return notebookOf(namespace, { name, image, resources: { requests: { cpu: "100m", memory: "256Mi" } } });
}

/** A notebook that is named after its one container. `pod` holds further fields of its pod. */
export function notebookOf(namespace: string, container: V1Container, pod: object = {}): Manifest {
  // The web app cannot list a profile's notebooks while one of them has no mount.
  const volumeMounts = [{ name: "dshm", mountPath: "/dev/shm" }];
  const volumes = [{ name: "dshm", emptyDir: { medium: "Memory" } }];
  const containers = [{ ...container, volumeMounts }];
  return {
    apiVersion: "kubeflow.org/v1",
    kind: "Notebook",
    metadata: { name: container.name, namespace },
    spec: { template: { spec: { ...pod, serviceAccountName: "default-editor", containers, volumes } } },
  };
}

export const notebook: VerifyStep = {
  name: "notebook",
  needs: ["notebooks", "profiles"],
  logsIn: true,
  async run(context) {
    const { blueprint, scratch, session, until } = context;
    const browser = await session();
    const [name, namespace] = [scratch.nameFor("notebook"), await scratch.own()];
    await untilCondition(context, await scratch.create(notebookIn(name, namespace, blueprint)), "Ready");
    await until({ what: "Jupyter to answer", pods: name }, async () => {
      // Until the notebook's route exists the dashboard answers this path, so a status of 200 is not enough.
      const page = await browser.send(`/notebook/${namespace}/${name}/api/status`);
      return page.json?.started ? OK : notYet(page.summary);
    });
    return "A notebook started, and Jupyter answered through the gateway.";
  },
};
