import { type Manifest, podSpecOf, setEnv } from "../../manifest";
import { programOf } from "./programs";

const [CONFIG, COUNTS] = ["/etc/metrics", "/var/run/metrics"];

/**
 * Has one of Kubeflow's Flask apps answer its sidecar on `/metrics`, and returns the objects to add. Gunicorn's workers
 * keep their counts in one folder, because each scrape would otherwise get those of whichever worker took it.
 */
export function serveFlaskMetrics(workload: Manifest): Manifest[] {
  const spec = podSpecOf(workload);
  const [app] = spec.containers;
  const metadata = { name: `${workload.metadata.name}-metrics`, namespace: workload.metadata.namespace };
  const flags = app.env?.find(({ name }) => name === "GUNICORN_CMD_ARGS")?.value ?? "";
  setEnv(app, "GUNICORN_CMD_ARGS", `${flags} --config ${CONFIG}/hook.py`.trim());
  setEnv(app, "PROMETHEUS_MULTIPROC_DIR", COUNTS);
  app.volumeMounts = [
    ...(app.volumeMounts ?? []),
    { name: "metrics-hook", mountPath: CONFIG },
    { name: "metrics-counts", mountPath: COUNTS },
  ];
  spec.volumes = [
    ...(spec.volumes ?? []),
    { name: "metrics-hook", configMap: { name: metadata.name } },
    { name: "metrics-counts", emptyDir: {} },
  ];
  return [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: { "hook.py": programOf("base", "metrics_hook.py") } }];
}
