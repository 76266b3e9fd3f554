/** Patches that each take out one half of what lets the API server reach KServe's llmisvc webhook. */
export const HIDING = {
  sidecar: {
    target: { kind: "Deployment", name: "llmisvc-controller-manager" },
    patch: [
      { op: "remove", path: "/spec/template/metadata/annotations/traffic.sidecar.istio.io~1excludeInboundPorts" },
    ],
  },
  NetworkPolicy: {
    target: { kind: "NetworkPolicy", name: "allow-apiserver-to-llmisvc-webhook-server-service" },
    patch: { $patch: "delete" },
  },
};
