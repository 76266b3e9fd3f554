import { editEmbeddedYaml, type Manifest } from "../../manifest";
import { acceptLongCookies, byFlag, mustFind, openToUsers, STATELESS, WEB_APP, type MemberSpec } from "../base";
import { allowWebApp } from "../istio/provides";
import { type GatedWebhook, gateWebhook } from "../profiles/provides";
import { ROUTES } from "./routes";
import { type NotebooksConfig, notebooksSchema, type NotebooksSettings } from "./settings";
import { notebook } from "./verify";
import { credentials } from "./verify-credentials";

const FORM_KEYS = [
  "jupyterImages",
  "vscodeImages",
  "rstudioImages",
  "cpu",
  "memory",
  "workspaceSize",
  "gpus",
  "tolerationGroups",
] as const;

/** It answers with the variables and volumes of a namespace's PodDefaults. */
const WEBHOOK: Omit<GatedWebhook, "deployment" | "service"> = { port: 4443, listenOn: byFlag("--webhookPort") };
const WEBHOOKS: GatedWebhook[] = [
  { ...WEBHOOK, deployment: "admission-webhook-deployment", service: ["admission-webhook-service", 443] },
  { ...WEBHOOK, deployment: "poddefaults-webhook-deployment", service: ["poddefaults-webhook-service", 443] },
];

export const notebooks: MemberSpec<"Notebooks", NotebooksSettings, NotebooksConfig> = {
  id: "notebooks",
  className: "Notebooks",
  settings: notebooksSchema,
  presets: ["all-in-one"],
  source: {
    overlays: [
      { path: /^applications\/(admission-webhook|jupyter|notebooks-v1)\// },
      { path: /^applications\/dashboard\//, names: /^poddefaults/ },
      {
        path: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//,
        names: /^notebook-controller-exception$/,
        isIncidental: true,
      },
    ],
  },
  requires: () => ["certManager", "gateway"],
  sharedNamespaces: () => ["kubeflow"],
  build(settings, { upstream, common: { storage } }) {
    const { culling } = settings;
    const objects = upstream.objectsOf("notebooks");
    openToUsers(objects, "poddefaults.kubeflow.org");
    acceptLongCookies(objects, "jupyter-web-app-deployment");
    objects.push(...allowWebApp(objects, "jupyter-web-app-deployment", ROUTES));
    objects.push(...WEBHOOKS.flatMap((webhook) => gateWebhook(objects, webhook)));
    if (culling) {
      Object.assign(mustFind(objects, "ConfigMap", "notebook-controller-config").data, {
        ENABLE_CULLING: "true",
        CULL_IDLE_TIME: String(culling.idleMinutes),
        IDLENESS_CHECK_PERIOD: String(culling.checkPeriodMinutes),
      });
    }
    if (FORM_KEYS.some((key) => settings[key]) || storage?.className)
      editForm(mustFind(objects, "ConfigMap", "jupyter-web-app-config"), settings, storage?.className);
    return { objects, chosenImages: [settings.jupyterImages, settings.vscodeImages, settings.rstudioImages].flat() };
  },
  workloads: {
    "notebook-controller-deployment": { replicas: { flag: "--enable-leader-election" }, metrics: { port: 8080 } },
    "jupyter-web-app-deployment": WEB_APP,
    "admission-webhook-deployment": STATELESS,
    "poddefaults-webhook-deployment": STATELESS,
  },
  preflight: { ipv4Only: "its web app and its notebooks' images" },
  webApp: {
    path: "/jupyter/",
    closedPath: "/jupyter/healthz/liveness",
    listPath: (namespace) => `/jupyter/api/namespaces/${namespace}/notebooks`,
  },
  verify: [notebook, credentials],
};

function editForm({ data }: Manifest, settings: NotebooksConfig, storageClassName: string | undefined): void {
  const { cpu, memory, workspaceSize, gpus, tolerationGroups } = settings;
  const lists = {
    image: settings.jupyterImages,
    imageGroupOne: settings.vscodeImages,
    imageGroupTwo: settings.rstudioImages,
  };
  editEmbeddedYaml(data, "spawner_ui_config.yaml", ({ spawnerFormDefaults: form }) => {
    for (const [key, options] of Object.entries(lists)) if (options) form[key] = { value: options[0], options };
    if (cpu) form.cpu.value = String(cpu);
    if (memory) form.memory.value = memory;
    if (workspaceSize) form.workspaceVolume.value.newPvc.spec.resources.requests.storage = workspaceSize;
    if (storageClassName) form.workspaceVolume.value.newPvc.spec.storageClassName = storageClassName;
    if (gpus) form.gpus.value.vendors = gpus.map(({ resource, name }) => ({ limitsKey: resource, uiName: name }));
    if (tolerationGroups)
      form.tolerationGroup.options = tolerationGroups.map(({ name, tolerations }) => ({
        groupKey: name,
        displayName: name,
        tolerations,
      }));
  });
}
