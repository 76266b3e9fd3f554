import { CONTROLLERS } from "../../stacks/local/programs";

export interface World {
  /**
   * `none` has no cluster. `fake` has a real control plane and fake nodes. `kubelet` runs programs in pods. In `own`, the tests
   * start the cluster, by `npm start`.
   */
  kind: "none" | "fake" | "kubelet" | "own";
  /** About how long it takes on two cores, beside one other world. The longest start first. */
  minutes: number;
  /** The real programs, by the names of their recipes. Any other image is stood in for. */
  programs?: readonly string[];
  /** The programs that it needs in KUBEFLOW_SANDBOX_PROGRAMS, by their images' names. `sync.py` is the mirror's. */
  supplied?: readonly string[];
  /** Supplied programs without which only some of its tests are skipped. */
  optional?: readonly string[];
  clusterDomain?: string;
  /** Files that its tests read, beside those that they import. A folder stands for all that is in it. */
  reads?: readonly string[];
  /** Whether `test:cluster`, and so CI, runs it. */
  inCi?: boolean;
  /** A whole platform on the real programs runs alone. Beside another world on two cores, its API server can stop answering. */
  isWhole?: boolean;
}

const words = (text) => text.match(/\S+/g);
const TRAEFIK = ["traefik", "gateway-api.yaml"];
const PIPELINES =
  words(`kfp-api-server kfp-persistence-agent kfp-driver kfp-launcher kfp-frontend ml_metadata_store_server
  workflow-controller argoexec bin/argoexec`);
const KSERVE = words("kserve-controller kserve-storage-initializer sklearnserver bin/python");
const PROFILES = words("profile-controller kfam");
const FRAMEWORKS = words("pytorch spark ray python bin/torchrun bin/spark-submit bin/ray bin/bash bin/wget");
const EVERY_JOB = [
  ...[...PIPELINES, ...KSERVE, ...PROFILES],
  ...words(`central-dashboard notebook-controller jupyter-scipy jupyter-web-app volumes-web-app tensorboards-web-app
    kfp-metadata-writer metacontroller k8s node models-web-app net-istio-cmd-controller net-istio-cmd-webhook sync.py`),
];

/** Each has the tests in the folder of its name under `test/cluster`. */
export const WORLDS: Record<string, World> = {
  none: { kind: "none", minutes: 2, optional: ["seaweedfs-4.00"], inCi: true },

  api: { kind: "fake", minutes: 8, inCi: true },

  packages: {
    kind: "fake",
    minutes: 8,
    programs: ["cert-manager", "pulumi-language-python", "pulumi-language-yaml"],
    reads: [
      "docs/config.schema.json",
      "docs/getting-started/your-cluster.md",
      ...["languages", "eks", "gke", "aks"].map((name) => `docs/guides/${name}.md`),
    ],
  },

  life: { kind: "fake", minutes: 10, programs: ["cert-manager"] },

  releases: { kind: "fake", minutes: 20, programs: ["cert-manager"] },

  pods: { kind: "kubelet", minutes: 9, programs: ["cert-manager", "trainer", ...CONTROLLERS.batch], inCi: true },

  stores: {
    kind: "kubelet",
    minutes: 7,
    programs: [...CONTROLLERS.platform, "katib-db-manager", "node", "dex", "oauth2-proxy", "mysqld", "weed"],
  },

  launcher: { kind: "own", minutes: 3, programs: CONTROLLERS.platform, inCi: true },

  presets: {
    kind: "own",
    minutes: 6,
    programs: [...CONTROLLERS.pipelines, ...CONTROLLERS.kserve, "rclone"],
    supplied: [...PIPELINES, ...KSERVE],
    reads: ["docs/guides/backup.md"],
  },

  mesh: {
    kind: "kubelet",
    minutes: 6,
    programs: ["cert-manager", "cert-manager-acme", "pebble", "etcd", "node", ...CONTROLLERS.login, ...TRAEFIK],
    reads: ["test/support/userinfo-provider.js"],
  },

  replicas: {
    kind: "kubelet",
    minutes: 8,
    programs: [
      ...["cert-manager", ...CONTROLLERS.login, "node", "jobset", "trainer-2.2", "kueue", "training-operator"],
      ...["katib-controller", "spark-operator", "knative-webhook", "knative-controller"],
    ],
  },

  domain: {
    kind: "kubelet",
    minutes: 3,
    programs: ["cert-manager", "node", ...CONTROLLERS.login],
    clusterDomain: "corp.internal",
  },

  parts: {
    kind: "kubelet",
    minutes: 4,
    programs: ["cert-manager", "kueue", "weed"],
    supplied: [...PROFILES, "metacontroller", "k8s", "sync.py"],
  },

  workspaces: {
    kind: "kubelet",
    minutes: 8,
    programs: ["cert-manager", "node", ...CONTROLLERS.login],
    supplied: words(
      "dashboard-profile-controller access-management workspaces-controller workspaces-backend jupyter-scipy",
    ),
  },

  front: {
    kind: "kubelet",
    minutes: 8,
    programs: ["cert-manager", ...CONTROLLERS.login, ...CONTROLLERS.pipelines, "node", ...TRAEFIK],
    supplied: [
      ...PIPELINES,
      ...KSERVE,
      ...PROFILES,
      ...words("central-dashboard notebook-controller jupyter-scipy mlflow"),
    ],
  },

  platform: {
    kind: "kubelet",
    minutes: 31,
    programs: [...CONTROLLERS.real, "kueue", "kuberay", "prometheus"],
    supplied: [
      ...EVERY_JOB,
      ...FRAMEWORKS,
      ...words(`seaweedfs-4.00 kfp-scheduled-workflow-controller kfp-visualization-server kfp-metadata-envoy
        model-registry-server`),
    ],
    reads: ["test/support/stored.py"],
    isWhole: true,
  },

  fresh: {
    kind: "kubelet",
    minutes: 7,
    programs: [...CONTROLLERS.real, "kueue", "kuberay"],
    supplied: [...EVERY_JOB, ...FRAMEWORKS, "kfp-scheduled-workflow-controller", "kfp-metadata-envoy"],
    isWhole: true,
  },

  outside: {
    kind: "kubelet",
    minutes: 7,
    programs: [...CONTROLLERS.real, "etcd"],
    supplied: [...EVERY_JOB, "kfp-metadata-envoy"],
    isWhole: true,
  },
};
