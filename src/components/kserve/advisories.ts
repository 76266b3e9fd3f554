import type { Program } from "../../blueprint/advisories/model";

export const PROGRAMS: Program[] = [
  {
    name: "KServe's storage initializer",
    repository: "docker.io/kserve/storage-initializer",
    ending: "kserve/storage-initializer",
    advisories: [
      {
        id: "CVE-2026-13451",
        hole: "A model's `storageUri` reaches inner addresses, as any pod of its editors can.",
        fixedIn: [],
      },
    ],
  },
  {
    name: "KServe's agent",
    repository: "docker.io/kserve/agent",
    ending: "kserve/agent",
    advisories: [
      {
        id: "CVE-2026-147437",
        hole: "It follows `..` as it downloads a model, inside the model's own pod.",
        fixedIn: [],
      },
    ],
  },
];
