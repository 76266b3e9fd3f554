const fs = require("node:fs");

const VOLUMES = 20;

/** Local volumes, since the kubelet gives those to a pod's `fsGroup` as it does a cloud's disks. */
function storageIn(dir) {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: "kubernetes.io/hostname", operator: "Exists" }] }];
  const volumes = Array.from({ length: VOLUMES }, (_, at) => {
    fs.mkdirSync(`${dir}/volumes/${at}`, { recursive: true });
    const spec = {
      storageClassName: "standard",
      capacity: { storage: "50Gi" },
      accessModes: ["ReadWriteOnce"],
      local: { path: `${dir}/volumes/${at}` },
      nodeAffinity: { required: { nodeSelectorTerms } },
    };
    return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: `volume-${at}` }, spec };
  });
  const storageClass = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    provisioner: "kubernetes.io/no-provisioner",
    volumeBindingMode: "WaitForFirstConsumer",
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  };
  return [storageClass, ...volumes];
}

module.exports = { storageIn };
