import { KubeflowError } from "../../errors";
import type { Loose } from "../../manifest/manifest";
import { setEnv } from "../../manifest/pods";
import { contractOf, type Definition, firstContainer, mustFind } from "../definition";

const CNI_FOLDERS: Record<string, { bin?: string; conf?: string } | undefined> = {
  gke: { bin: "/home/kubernetes/bin" },
  k3s: { bin: "/var/lib/rancher/k3s/data/cni", conf: "/var/lib/rancher/k3s/agent/etc/cni/net.d" },
};

export const istio: Definition<"istio"> = {
  build({ existing, scopeGatewayToNamespace, cniBinDir, cniConfDir }, { upstream, common: { distribution } }) {
    const objects = upstream.objectsOf("istio");
    // istiod sets Fail once it serves, so a declared Ignore would be a lasting conflict.
    for (const webhook of objects.flatMap(({ webhooks }): Loose[] => webhooks ?? [])) {
      if (webhook.failurePolicy === "Ignore") delete webhook.failurePolicy;
    }
    if (existing) {
      const isUsed = ({ kind, spec }: Loose): boolean =>
        kind !== "CustomResourceDefinition" || /^(networking|security)\./.test(spec.group);
      return { objects: [], external: contractOf(objects).filter(isUsed) };
    }
    if (distribution === "openshift") {
      throw new KubeflowError(
        "components.istio: upstream's Istio cannot work on OpenShift, where its CNI must be chained through Multus and needs a privileged SCC.",
        "Install OpenShift Service Mesh, and set `components.istio.existing`.",
      );
    }
    if (scopeGatewayToNamespace) setEnv(firstContainer(objects, "istiod"), "PILOT_SCOPE_GATEWAY_TO_NAMESPACE", "true");
    const defaults = CNI_FOLDERS[distribution ?? ""];
    for (const [name, path] of Object.entries({
      "cni-bin-dir": cniBinDir ?? defaults?.bin,
      "cni-net-dir": cniConfDir ?? defaults?.conf,
    })) {
      if (!path) continue;
      const { volumes } = mustFind(objects, "DaemonSet", "istio-cni-node").spec.template.spec;
      volumes.find((volume: Loose) => volume.name === name).hostPath.path = path;
    }
    return { objects };
  },
};
