import type { WorkloadSpec } from "../../edits/workload";
import { serveFlaskMetrics } from "./web-app-metrics";

export const STATELESS: WorkloadSpec = { replicas: "stateless" };
export const ON_ONE_VOLUME: WorkloadSpec = { replicas: { single: "It keeps its data on one volume." } };
export const WITHOUT_ELECTION: WorkloadSpec = {
  replicas: { single: "It elects no leader, so two would each do all the work." },
};
/** The web apps of notebooks, volumes and TensorBoards share one server. */
export const WEB_APP: WorkloadSpec = {
  replicas: "stateless",
  metrics: { port: 5000, isShared: true, turnOn: serveFlaskMetrics },
};
/** Where controllers made with Kubebuilder serve their metrics. */
export const SECURE_METRICS = { port: 8443, isSecure: true };
