import type { Condition, Program } from "../../blueprint/advisories/model";
import { findObject } from "../../manifest";
import { runBy } from "../base";
import { listedPathsOf } from "../istio/provides";

const APP = "model-registry-ui";

const NO_TRANSFER_JOBS: Condition = {
  text: "a list of routes that leaves transfer jobs out",
  holds(objects) {
    const app = findObject(objects, "Deployment", APP);
    return app !== undefined && listedPathsOf(objects, app)?.every((path) => !path.includes("transfer_jobs")) === true;
  },
};

export const PROGRAMS: Program[] = [
  {
    name: "Model Registry's web app",
    repository: "ghcr.io/kubeflow/model-registry/ui",
    ending: "model-registry/ui",
    imageIn: runBy(APP),
    advisories: [
      {
        id: "CVE-2026-71860",
        hole: "It checks its caller in the registry's namespace, and then serves a transfer job of any other.",
        since: "0.3.7",
        fixedIn: [],
        guard: NO_TRANSFER_JOBS,
      },
    ],
  },
  {
    name: "Model Registry's controller",
    repository: "ghcr.io/kubeflow/model-registry/controller",
    ending: "model-registry/controller",
    advisories: [
      {
        id: "CVE-2026-110220",
        hole: "It sends its own token to an address in a model's annotation. The library does not install it.",
        fixedIn: [],
      },
    ],
  },
];
