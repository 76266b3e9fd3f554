// What a component's Pulumi class is built from.
export * from "./component";
export * from "./namespaced";
export * from "./prerequisite";
export { type ClassType, describeExisting } from "./standalone";
