export * from "./digest";
export * from "./formats";
export * from "./host";
export * from "./identity";
export * from "./image";
export * from "./immutable";
export * from "./kinds";
export * from "./manifest";
export * from "./placeholder";
export * from "./pod-specs";
export * from "./pods";
export * from "./quantity";
export * from "./selector";
export * from "./walk";
export * from "./yaml";
export * from "./yaml-reader";
// The Kubernetes client exports a function of the same name, so ours is exported explicitly.
export { findObject } from "./identity";
export type * from "./kubernetes";
