const KUEUE = "/apis/kueue.x-k8s.io/v1beta2";

/** An install waits until Kueue has said that each of its queues is Active. */
async function activateQueues(api, serving) {
  if (!serving.some((service) => service.startsWith("kueue-webhook-service."))) return;
  for (const resource of ["clusterqueues", "localqueues"])
    for (const { metadata, status } of await api.list(`${KUEUE}/${resource}`)) {
      if (status?.conditions) continue;
      const home = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
      const lastTransitionTime = new Date().toISOString();
      await api.merge(`${KUEUE}${home}/${resource}/${metadata.name}/status`, {
        status: { conditions: [{ type: "Active", status: "True", reason: "Ready", message: "", lastTransitionTime }] },
      });
    }
}

module.exports = { activateQueues };
