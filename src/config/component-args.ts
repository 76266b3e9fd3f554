import type { Input } from "@pulumi/pulumi";
import type { CommonArgs, Quantity, TolerationArgs } from "./args";

/** Written as `{}`. */
export type NoSettings = Record<string, never>;

export interface KubeflowArgs extends CommonArgs {
  /** Which components are on unless `components` says otherwise. The default is `"all-in-one"`. */
  preset?: "all-in-one" | "trainer" | "batch";
  /** For each component: false, true, or its settings, which also switch it on. */
  components?: ComponentsArgs;
  /** How browsers reach the platform. */
  gateway?: GatewaySettings;
  /** Your own manifests by name, ordered with the platform's. */
  overlays?: Record<string, OverlaySettings>;
}

export interface ComponentsArgs {
  /** cert-manager and Kubeflow's self-signing ClusterIssuer. */
  certManager?: boolean | CertManagerSettings;
  /** Istio's control plane and CNI. */
  istio?: boolean | IstioSettings;
  /** The ingress gateway. Its settings are under the top-level `gateway`. */
  gateway?: boolean;
  /** The login page. Off by default when `oauth2Proxy.oidc` is set. */
  dex?: boolean | DexSettings;
  /** Requires a login at the gateway. */
  oauth2Proxy?: boolean | OAuth2ProxySettings;
  /** Runs Trainer's jobs. Off by default when `trainer` is off. */
  jobset?: boolean | JobSetSettings;
  /** Kubeflow Trainer v2 and its runtimes. */
  trainer?: boolean | TrainerSettings;
  /** Knative Serving and the cluster-local gateway. */
  knative?: boolean | NoSettings;
  /** KServe and its web app. */
  kserve?: boolean | NoSettings;
  /** Pipelines, with Argo and metacontroller. */
  pipelines?: boolean | PipelinesSettings;
  /** Hyperparameter tuning. */
  katib?: boolean | KatibSettings;
  /** The notebook controller, its web app, and PodDefaults. */
  notebooks?: boolean | NotebooksSettings;
  /** The TensorBoard controller and its web app. */
  tensorboards?: boolean | NoSettings;
  /** The volumes web app and the PVC viewer. */
  volumes?: boolean | NoSettings;
  /** The central dashboard. */
  dashboard?: boolean | NoSettings;
  /** Users' namespaces. */
  profiles?: boolean | ProfilesSettings;
  /** The Spark Operator. */
  sparkOperator?: boolean | NoSettings;
  /** Model Registry and its web app. Off by default. */
  modelRegistry?: boolean | ModelRegistrySettings;
  /** Queues and quota for jobs. On in the `batch` preset. */
  kueue?: boolean | KueueSettings;
  /** The Ray operator. On in the `batch` preset. */
  kuberay?: boolean | OperatorSettings;
  /** Training Operator v1. On in the `batch` preset. */
  trainingOperator?: boolean | OperatorSettings;
}

export interface ExistingSettings {
  /** Where it runs. Used in messages and policies. */
  namespace?: string;
}

export interface PlacementSettings {
  /** The controller's namespace. */
  namespace?: string;
  /** False uses a namespace that already exists, and leaves its labels alone. The default is true. */
  createNamespace?: boolean;
}

export interface NamespacesSettings {
  /** The namespaces to create, each with Pod Security `restricted`. The default is `kubeflow` and `kubeflow-system`. */
  names?: string[];
  /** Put those two into the mesh, with upstream's network policies and Kubeflow's user roles. The default is false. */
  mesh?: boolean;
}

export interface CertManagerSettings {
  /** Use a cert-manager that others installed. It is verified and never changed. Only the issuer is added. */
  existing?: ExistingSettings;
}

export interface IstioSettings {
  /** Use a mesh that others installed. It is verified and never changed, and gets no mesh-wide policy. */
  existing?: ExistingIstioSettings;
  /** istiod runs with `PILOT_SCOPE_GATEWAY_TO_NAMESPACE`, so Gateways are put beside their pods. */
  scopeGatewayToNamespace?: boolean;
  /** Where nodes keep CNI programs, if `distribution` does not cover it. */
  cniBinDir?: Input<string>;
  /** Where nodes keep CNI configuration, if `distribution` does not cover it. */
  cniConfDir?: Input<string>;
}

export interface ExistingIstioSettings extends ExistingSettings {
  /** The mesh's trust domain. The default is `clusterDomain`. */
  trustDomain?: Input<string>;
}

export interface GatewaySettings {
  /** The name of the Gateway object. The default is `kubeflow-gateway`. */
  name?: string;
  /** The namespace of the Gateway object. The default is `kubeflow`. */
  namespace?: string;
  /** True attaches routes to a Gateway of that name which others manage. */
  existing?: boolean | NoSettings;
  /** Proxy pods that others run. With an existing Istio they are assumed, under Istio's default names. */
  ingress?: IngressSettings;
  /**
   * The address that people type, such as `ml.example.com`, `ml.example.com:31443` or `203.0.113.7`. The gateway and its
   * routes are restricted to its host. An Output must hold the host alone.
   */
  hostname?: Input<string>;
  /** The port that people type, if `hostname` has none. The default is the scheme's own. */
  port?: number;
  /** The type of the gateway's Service. The default is `ClusterIP`. */
  serviceType?: "ClusterIP" | "NodePort" | "LoadBalancer";
  /** Annotations on the gateway's Service. */
  annotations?: Record<string, Input<string>>;
  /** Serve HTTPS. Cookies, redirects and the OIDC issuer follow. */
  tls?: TlsSettings;
}

export interface IngressSettings {
  /** The pods' namespace. The default is Istio's. */
  namespace?: string;
  /** The pods' Service. The default is `istio-ingressgateway`. */
  service?: string;
  /** The pods' account. The default is `istio-ingressgateway-service-account`. */
  serviceAccount?: string;
  /** The pods' labels. The default is `istio: ingressgateway`. */
  selector?: Record<string, string>;
}

/** Give exactly one of `secretName`, `issuer`, `certificate` and `external`. */
export interface TlsSettings {
  /** A TLS Secret that you provide in the gateway pods' namespace. */
  secretName?: Input<string>;
  /** The cert-manager issuer that signs a certificate for `hostname`. */
  issuer?: IssuerSettings;
  /** A PEM certificate chain, from which a Secret is made in the gateway pods' namespace. */
  certificate?: Input<string>;
  /** The PEM key of `certificate`. Always kept secret. */
  privateKey?: Input<string>;
  /** True when something in front of the gateway ends TLS. */
  external?: boolean;
}

export interface IssuerSettings {
  /** The issuer's name. */
  name: Input<string>;
  /** The default is `ClusterIssuer`. An `Issuer` must be in the gateway pods' namespace. */
  kind?: "ClusterIssuer" | "Issuer";
}

export interface DexSettings {
  /** Users who log in with a password. The default is `user@example.com`, or none when there are connectors. */
  users?: UserSettings[];
  /** OpenID Connect providers that Dex offers. They need `gateway.hostname`. */
  connectors?: ConnectorSettings[];
}

export interface UserSettings {
  /** The user's identity. */
  email: string;
  /** Generated once if left out. Always kept secret. */
  password?: Input<string>;
}

export interface OidcSettings {
  /** The provider's issuer URL, exactly as its tokens state it. */
  issuer: Input<string>;
  /** The client that is registered with the provider. */
  clientId: Input<string>;
  /** Always kept secret. */
  clientSecret: Input<string>;
  /** The default is `openid`, `profile` and `email`. */
  scopes?: string[];
}

export interface ConnectorSettings extends OidcSettings {
  /** A short, lasting name. Users' identities in Dex depend on it. */
  id: string;
  /** The text on the login button. The default is `id`. */
  name?: string;
}

export interface OAuth2ProxySettings {
  /** Log in with this provider directly, without Dex. It needs `gateway.hostname`. */
  oidc?: OidcSettings;
  /** The email domains that may log in. The default is all. */
  emailDomains?: string[];
  /** Accept the cluster's service-account tokens at the gateway. */
  serviceAccountTokens?: TokenSettings;
}

export interface TokenSettings {
  /** The cluster's issuer: see `kubectl get --raw /.well-known/openid-configuration`. */
  issuer: Input<string>;
  /** Where its keys can be read without credentials. The default is to discover them from the issuer. */
  jwksUri?: Input<string>;
}

export interface JobSetSettings extends PlacementSettings {
  /** The default is the one that Trainer comes with: 0.10 with 2.1, 0.11 with 2.2, 0.12 with 2.3. */
  version?: string;
  /** Replaces the controller's image. */
  image?: Input<string>;
  /** Use a JobSet that others installed. It is verified and never changed. */
  existing?: ExistingSettings;
}

export interface TrainerCrdsSettings {
  /** `"2.1"`, `"2.2"` or `"2.3"`. The default is the release's own, or 2.2 in the `batch` preset. */
  version?: string;
}

export interface TrainerManagerSettings extends TrainerCrdsSettings, PlacementSettings {
  /** Replaces the manager's image. */
  image?: Input<string>;
}

export interface TrainingRuntimesSettings extends TrainerCrdsSettings {
  /** `"all"` (the default), `"none"`, or a list of upstream's names and of your own runtime objects. */
  runtimes?: "all" | "none" | (string | Record<string, unknown>)[];
}

export interface TrainerSettings extends TrainerManagerSettings, TrainingRuntimesSettings {
  /** False installs no CRDs, and verifies that others did. With `runtimes: "none"` that leaves only the manager. */
  crds?: boolean;
  /** Use a Trainer that others installed. Runtimes are then added only if `runtimes` asks for them. */
  existing?: ExistingSettings;
}

export interface DatabaseSettings {
  /** The MySQL server. */
  host: Input<string>;
  /** The default is 3306. */
  port?: Input<number>;
  /** An account that may create the component's databases and tables. */
  username: Input<string>;
  /** Always kept secret. */
  password: Input<string>;
}

export interface ObjectStoreSettings {
  /** The S3 endpoint's host, such as `s3.eu-west-1.amazonaws.com`. */
  host: Input<string>;
  /** The default is 443, or 80 when `secure` is false. */
  port?: Input<number>;
  /** Use HTTPS. The default is true. */
  secure?: boolean;
  /** The default is `us-east-1`. */
  region?: Input<string>;
  /** A bucket that exists. */
  bucket: Input<string>;
  /** Always kept secret. */
  accessKey: Input<string>;
  /** Always kept secret. */
  secretKey: Input<string>;
}

export interface ModelRegistrySettings {
  /** The namespace of the server and its database. The default is the first profile's, or `kubeflow` if there is none. */
  namespace?: string;
  /** The size of the bundled database's volume. */
  databaseSize?: Quantity;
}

export interface KatibSettings {
  /** The size of the bundled database's volume. */
  databaseSize?: Quantity;
  /** An external MySQL server, in place of the bundled one. */
  database?: DatabaseSettings;
}

export interface PipelinesSettings extends KatibSettings {
  /** An external S3 store, in place of the bundled SeaweedFS. */
  objectStore?: ObjectStoreSettings;
  /** The size of the bundled store's volume. */
  objectStoreSize?: Quantity;
}

export interface NotebooksSettings {
  /** The JupyterLab images that users choose from. The first is the default. */
  jupyterImages?: Input<string>[];
  /** Stop notebooks that are idle. */
  culling?: CullingSettings;
}

export interface CullingSettings {
  /** The default is 1440. */
  idleMinutes?: number;
  /** The default is 1. */
  checkPeriodMinutes?: number;
}

export interface ProfilesSettings {
  /** The default is upstream's example profile, owned by the first Dex user if there is one. */
  profiles?: ProfileSettings[];
}

export interface ProfileSettings {
  /** The name of the profile and of its namespace. */
  name: string;
  /** The owner's email. */
  owner: Input<string>;
  /** Other people with access. */
  contributors?: ContributorSettings[];
  /** The namespace's ResourceQuota, by resource name. */
  quota?: Record<string, Quantity>;
  /** A Kueue cluster queue. The namespace gets a local queue called `default` that feeds it. */
  clusterQueue?: string;
  /** Offer notebooks a token for the Pipelines API, as the PodDefault `access-ml-pipeline`. */
  pipelinesToken?: boolean;
}

export interface ContributorSettings {
  /** The contributor's identity. */
  email: string;
  /** The default is `edit`. */
  role?: "edit" | "view";
}

export interface OperatorSettings extends PlacementSettings {
  /** Others install it. Kueue looks for its CRDs on each `pulumi up`, and it is no error if they are not there yet. */
  existing?: ExistingSettings;
}

export interface KueueSettings extends PlacementSettings {
  /** `"0.16"` or `"0.17"`. The default is the one that matches Trainer. */
  version?: string;
  /** Replaces the controller's image. */
  image?: Input<string>;
  /** Job kinds to queue, beside those of the components that are on. */
  integrations?: IntegrationSettings[];
  /** This much quota, in a flavor, a cluster queue and a local queue in `default`, all called `default`. */
  defaultQueue?: QuotaSettings;
  /** Kinds of nodes, in order of preference. */
  flavors?: FlavorSettings[];
  /** Groups of cluster queues that lend each other unused quota. */
  cohorts?: CohortSettings[];
  /** Pools of quota. */
  clusterQueues?: ClusterQueueSettings[];
  /** What jobs name in their `kueue.x-k8s.io/queue-name` label. */
  localQueues?: LocalQueueSettings[];
}

export interface IntegrationSettings {
  /** The key of its condition. The default is `framework`. */
  name?: string;
  /** One of Kueue's framework names, such as `kubeflow.org/mpijob`, or an external one as `Kind.version.group`. */
  framework: string;
  /** The names of the CRDs that must all be established. */
  crds: string[];
}

export interface QuotaSettings {
  /** Cores. */
  cpu: Quantity;
  /** Such as `"64Gi"`. */
  memory: Quantity;
  /** A number of `nvidia.com/gpu`. */
  gpu?: Quantity;
  /** Any other resources, by name. */
  other?: Record<string, Quantity>;
}

export interface FlavorSettings {
  /** The flavor's name. */
  name: string;
  /** Labels of the nodes that it stands for. */
  nodeLabels?: Record<string, Input<string>>;
  /** Added to the pods of admitted jobs. */
  tolerations?: TolerationArgs[];
}

export interface CohortSettings {
  /** The cohort's name. */
  name: string;
  /** Another cohort. */
  parent?: string;
  /** Quota shared by its members, by flavor. */
  quotas?: Record<string, QuotaSettings>;
}

export interface ClusterQueueSettings {
  /** The queue's name. */
  name: string;
  /** Quota by flavor. */
  quotas: Record<string, QuotaSettings>;
  /** The cohort that it belongs to. */
  cohort?: string;
  /** The namespaces that may use it. The default is all. */
  namespaces?: string[];
}

export interface LocalQueueSettings {
  /** The queue's name. */
  name: string;
  /** A namespace that exists, or a profile's. */
  namespace: string;
  /** The cluster queue that it feeds. */
  clusterQueue: string;
}

/** Give exactly one of `path`, `yaml` and `objects`. */
export interface OverlaySettings {
  /** A kustomize folder, a folder of YAML files, or one file. */
  path?: string;
  /** A YAML stream. */
  yaml?: string;
  /** Objects, whose values may be Outputs. */
  objects?: Record<string, unknown>[];
  /** For objects that need a namespace and name none. The default is `default`. */
  namespace?: string;
}
