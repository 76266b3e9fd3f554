import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { readConfigFile } from "../../src/config/file";
import { object } from "./objects";

export const PRODUCTION: any = readConfigFile(join(ROOT, "stacks/Pulumi.production.yaml"));

export const existing = (name, key) => ({ existingSecret: { name, key } });

/** Stands for Prometheus Operator's CRD, and accepts any spec. */
export const POD_MONITORS = object(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "podmonitors.monitoring.coreos.com",
  {
    spec: {
      group: "monitoring.coreos.com",
      scope: "Namespaced",
      names: { kind: "PodMonitor", plural: "podmonitors" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  },
);
