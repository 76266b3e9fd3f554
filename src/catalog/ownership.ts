import type { ComponentKey } from "../config/component-schema";
import type { Manifest } from "../manifest/manifest";

type Test = RegExp | ((object: Manifest) => boolean);

interface Claim {
  overlays: RegExp;
  /** The owner of whatever `except` does not pick out. */
  owner: ComponentKey;
  /** Tested against the object's name. Going by name keeps an object's owner when upstream merges overlays. */
  except?: [Test, ComponentKey][];
}

const CLAIMS: Claim[] = [
  { overlays: /^common\/cert-manager\//, owner: "certManager" },
  { overlays: /^common\/(kubeflow-namespace|kubeflow-roles|networkpolicies)\//, owner: "namespaces" },
  {
    overlays: /^common\/istio[^/]*\/istio-(crds|namespace|install)\//,
    owner: "istio",
    except: [
      [/^istio-ingressgateway/, "gateway"],
      [/^ml-pipeline-ui-exception$/, "pipelines"],
      [/^notebook-controller-exception$/, "notebooks"],
    ],
  },
  { overlays: /^common\/istio[^/]*\/kubeflow-istio-resources\//, owner: "gateway" },
  { overlays: /^common\/(knative\/knative-serving|istio[^/]*\/cluster-local-gateway)\//, owner: "knative" },
  { overlays: /^common\/oauth2-proxy\//, owner: "oauth2Proxy" },
  { overlays: /^common\/dex\//, owner: "dex" },
  { overlays: /^(applications\/profiles|common\/user-namespace)\//, owner: "profiles" },
  { overlays: /^applications\/pipeline\//, owner: "pipelines" },
  { overlays: /^applications\/katib\//, owner: "katib" },
  { overlays: /^applications\/centraldashboard\//, owner: "dashboard" },
  {
    overlays: /^applications\/dashboard\//,
    owner: "dashboard",
    except: [
      [/^profiles/, "profiles"],
      [/^poddefaults/, "notebooks"],
    ],
  },
  { overlays: /^applications\/(admission-webhook|jupyter)\//, owner: "notebooks" },
  {
    overlays: /^applications\/notebooks-v1\//,
    owner: "notebooks",
    except: [
      [/^tensorboard/, "tensorboards"],
      [/^(volumes|pvcviewer)/, "volumes"],
    ],
  },
  { overlays: /^applications\/(pvcviewer-controller|volumes-web-app)\//, owner: "volumes" },
  { overlays: /^applications\/tensorboard\//, owner: "tensorboards" },
  { overlays: /^applications\/trainer\//, owner: "trainer", except: [[isJobSet, "jobset"]] },
  { overlays: /^applications\/kserve\//, owner: "kserve" },
  { overlays: /^applications\/spark\//, owner: "sparkOperator" },
  { overlays: /^applications\/(model-registry|hub)\//, owner: "modelRegistry" },
  { overlays: /^applications\/training-operator\//, owner: "trainingOperator" },
  { overlays: /^experimental\/ray\//, owner: "kuberay" },
];

/** Overlays that `example` leaves out and a component uses. */
export const OPTIONAL_OVERLAYS = [
  "applications/model-registry/upstream/overlays/db",
  "applications/model-registry/upstream/options/istio",
  "applications/model-registry/upstream/options/ui/overlays/istio",
  "applications/training-operator/upstream/overlays/kubeflow",
  "experimental/ray/kuberay-operator/overlays/kubeflow",
];

export function isJobSet({ metadata }: Manifest): boolean {
  return /^jobsets?[-.]/.test(metadata.name);
}

/** Empty for an overlay that the catalog has never seen. */
export function ownersOf(overlay: string): ComponentKey[] {
  const claim = CLAIMS.find(({ overlays }) => overlays.test(`${overlay}/`));
  return claim ? [claim.owner, ...(claim.except ?? []).map(([, owner]) => owner)] : [];
}

export function ownerOf(overlay: string, object: Manifest): ComponentKey | undefined {
  const claim = CLAIMS.find(({ overlays }) => overlays.test(`${overlay}/`));
  const exception = claim?.except?.find(([test]) =>
    test instanceof RegExp ? test.test(object.metadata.name) : test(object),
  );
  return exception?.[1] ?? claim?.owner;
}
