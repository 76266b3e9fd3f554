import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { platform } from "../support/platform";
import { OWN_METRICS } from "../support/prometheus";
import { folderOf, run, succeed } from "../support/run";
import { HAS_UPSTREAM, only, releaseAt } from "../support/upstream";

/** Stands for Gunicorn, with an app that has two pages. */
const WORKER = `import hook
from types import SimpleNamespace as Any
pages = {"prometheus_metrics": lambda: 1, "notebooks": lambda: 2}
hook.post_worker_init(Any(wsgi=Any(view_functions=pages)))
hook.post_worker_init(Any(wsgi=Any(view_functions={})))
print(*(name for name, page in pages.items() if getattr(page, "no_authentication", False)))`;

describe.skipIf(!HAS_UPSTREAM)("a monitored program answers its scrape", () => {
  const extras = { kueue: true, kuberay: true, trainingOperator: true };
  let rendered;
  const monitored = () => (rendered ??= platform({ monitoring: true, components: extras }));

  test.each(["jupyter", "volumes", "tensorboards"])("the %s app asks no user's name there alone", async (app) => {
    const { get, pod, env } = monitored();
    const id = `kubeflow/${app}-web-app-deployment`;
    const { containers, volumes } = pod(id);
    const volumeAt = (path) =>
      volumes.find(({ name }) => name === containers[0].volumeMounts.find(({ mountPath }) => mountPath === path).name);
    const [, folder] = /--limit-request-field_size \d+ --config (\S+)\/hook\.py$/.exec(env(id).GUNICORN_CMD_ARGS)!;
    const cwd = folderOf(get(`ConfigMap/kubeflow/${volumeAt(folder).configMap.name}`).data);
    expect((await succeed(run(["python3", "-c", WORKER], { cwd }))).stdout).toBe("prometheus_metrics\n");
    expect(volumeAt(env(id).PROMETHEUS_MULTIPROC_DIR)).toHaveProperty("emptyDir");
  });

  test("SeaweedFS listens where its sidecar asks", () => {
    const { metadata, spec } = monitored().get("Deployment/kubeflow/seaweedfs").spec.template;
    expect(spec.containers[0].args).toEqual(
      expect.arrayContaining([`-metricsPort=${metadata.annotations["prometheus.io/port"]}`, "-metricsIp=0.0.0.0"]),
    );
  });

  test("an older Argo is told to use HTTPS, and a scheduler that serves no metrics gets no monitor", () => {
    const components = only({ certManager: true, istio: true, gateway: true, pipelines: true });
    const { get } = platform({ monitoring: true, components, ...releaseAt("v1.10.2") });
    expect(get("PodMonitor/kubeflow/workflow-controller").spec.podMetricsEndpoints[0].scheme).toBe("https");
    expect(parse(get("ConfigMap/kubeflow/workflow-controller-configmap").data.metricsConfig)).toEqual({ secure: true });
    expect(get("PodMonitor/kubeflow/ml-pipeline-scheduledworkflow")).toBeUndefined();
  });

  test("the test with a real Prometheus knows a metric of each", () => {
    const monitors = monitored().objects.filter(({ kind }) => kind === "PodMonitor");
    expect(monitors.map(({ metadata }) => metadata.name).sort()).toEqual(Object.keys(OWN_METRICS).sort());
  });
});
