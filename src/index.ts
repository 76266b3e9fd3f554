export type { ComponentArgs } from "./components/base/component";
export type { OperatorSettings } from "./components/base/job-operator";
export type { Prerequisite, Provides } from "./components/base/prerequisite";
export type {
  DatabaseSettings,
  ExistingSettings,
  NoSettings,
  OidcSettings,
  PlacementSettings,
} from "./components/base/settings";
export { argsFromConfig } from "./components/kubeflow/from-config";
export * from "./components/kubeflow/resource";
export * from "./components/resources";
export type { CommonArgs, ImagesArgs, PatchArgs, PatchTarget, PullSecretArgs } from "./config/common";
export type { ResourcesArgs, SchedulingArgs, StorageArgs, TolerationArgs } from "./config/common";
export type { MonitoringArgs } from "./config/common";
export type { CredentialArgs, ExistingSecretArgs, GeneratedCredentialArgs } from "./config/credentials";
export type { RotationArgs, SecretKeyArgs } from "./config/credentials";
export type { ProxyArgs } from "./config/proxy";
export type { Quantity } from "./config/fields";
export type { Manifest } from "./manifest/manifest";
