export { CertManager, type CertManagerArgs } from "./components/cert-manager";
export { type ComponentArgs } from "./components/component";
export { Dashboard, type DashboardArgs } from "./components/dashboard";
export { Dex, type DexArgs } from "./components/dex";
export { argsFromConfig } from "./components/from-config";
export { Gateway, type GatewayArgs } from "./components/gateway";
export { Istio, type IstioArgs } from "./components/istio";
export { JobSet, type JobSetArgs } from "./components/jobset";
export { Katib, type KatibArgs } from "./components/katib";
export { Knative, type KnativeArgs } from "./components/knative";
export { KServe, type KServeArgs } from "./components/kserve";
export { Kubeflow, type Members } from "./components/kubeflow";
export { KubeRay, type KubeRayArgs } from "./components/kuberay";
export { Kueue, type KueueArgs } from "./components/kueue";
export { ModelRegistry, type ModelRegistryArgs } from "./components/model-registry";
export { Namespaces, type NamespacesArgs } from "./components/namespaces";
export { Notebooks, type NotebooksArgs } from "./components/notebooks";
export { OAuth2Proxy, type OAuth2ProxyArgs } from "./components/oauth2-proxy";
export { Overlay, type OverlayArgs } from "./components/overlay";
export { Pipelines, type PipelinesArgs } from "./components/pipelines";
export { Profiles, type ProfilesArgs } from "./components/profiles";
export { type Provides, type Prerequisite } from "./components/provides";
export { SparkOperator, type SparkOperatorArgs } from "./components/spark-operator";
export { Tensorboards, type TensorboardsArgs } from "./components/tensorboards";
export {
  TrainerCrds,
  TrainerManager,
  TrainingRuntimes,
  Trainer,
  type TrainerCrdsArgs,
  type TrainerManagerArgs,
  type TrainingRuntimesArgs,
  type TrainerArgs,
} from "./components/trainer";
export { TrainingOperator, type TrainingOperatorArgs } from "./components/training-operator";
export { Volumes, type VolumesArgs } from "./components/volumes";
export type {
  CommonArgs,
  ImagesArgs,
  PatchArgs,
  PatchTarget,
  PullSecretArgs,
  Quantity,
  ResourcesArgs,
  SchedulingArgs,
  StorageArgs,
  TolerationArgs,
} from "./config/args";
export type {
  CertManagerSettings,
  ClusterQueueSettings,
  CohortSettings,
  ComponentsArgs,
  ConnectorSettings,
  ContributorSettings,
  CullingSettings,
  DatabaseSettings,
  DexSettings,
  ExistingIstioSettings,
  ExistingSettings,
  FlavorSettings,
  GatewaySettings,
  IngressSettings,
  IntegrationSettings,
  IssuerSettings,
  IstioSettings,
  JobSetSettings,
  KatibSettings,
  KubeflowArgs,
  KueueSettings,
  LocalQueueSettings,
  ModelRegistrySettings,
  NamespacesSettings,
  NoSettings,
  NotebooksSettings,
  OAuth2ProxySettings,
  ObjectStoreSettings,
  OidcSettings,
  OperatorSettings,
  OverlaySettings,
  PipelinesSettings,
  PlacementSettings,
  ProfileSettings,
  ProfilesSettings,
  QuotaSettings,
  TlsSettings,
  TokenSettings,
  TrainerCrdsSettings,
  TrainerManagerSettings,
  TrainerSettings,
  TrainingRuntimesSettings,
  UserSettings,
} from "./config/component-args";
export type { IntegrationCondition } from "./cluster/integrations";
export type { Manifest } from "./manifest/manifest";
