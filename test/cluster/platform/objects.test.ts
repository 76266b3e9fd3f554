// What the API server takes from a profile's people, and what it refuses them.
import { beforeAll, expect, test } from "vitest";
import { object } from "../../support/objects";
import { expectRestrictedAdmits } from "../../support/restricted";
import { expectUsersKinds } from "../../support/user-kinds";
import { lab, onPlatform, OTHER_TEAM as HOME, STRICT_TEAM, TEAM as AWAY } from "./platform";

beforeAll(onPlatform);

const spark = (spec) =>
  object("sparkoperator.k8s.io/v1beta2", "SparkApplication", `${HOME}/a`, {
    spec: {
      ...{ type: "Python", sparkVersion: "4.0.0", mainApplicationFile: "local:///a.py", driver: {}, executor: {} },
      ...spec,
    },
  });
const uploading = { "spark.kubernetes.file.upload.path": "s3a://bucket/folder" };
const experiment = (configMapNamespace, configMapName) =>
  object("kubeflow.org/v1beta1", "Experiment", `${HOME}/a`, {
    spec: {
      objective: { type: "minimize", objectiveMetricName: "loss" },
      algorithm: { algorithmName: "random" },
      parameters: ["learningRate", "momentum"].map((name) => ({
        name,
        parameterType: "double",
        feasibleSpace: { min: "0.1", max: "0.9" },
      })),
      trialTemplate: {
        primaryContainerName: "training-container",
        trialParameters: ["learningRate", "momentum"].map((name) => ({ name, reference: name })),
        successCondition: "status.succeeded",
        failureCondition: "status.failed",
        configMap: { configMapNamespace, configMapName, templatePath: "defaultTrialTemplate.yaml" },
      },
    },
  });
const binding = (...names) =>
  object("rbac.authorization.k8s.io/v1", "RoleBinding", `${HOME}/a`, {
    metadata: { annotations: { user: "a", role: "view" } },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "kubeflow-view" },
    subjects: names.map((name) => ({ kind: "User", name })),
  });

test.each([
  ["its own namespace", spark({ sparkConf: { "spark.kubernetes.namespace": HOME } }), true],
  ["a usual setting", spark({ sparkConf: { "spark.sql.shuffle.partitions": "4" } }), true],
  ["a driver in a pod of its own", spark({ mode: "cluster" }), true],
  ["a driver in the operator's pod", spark({ mode: "client" }), false],
  ["files by URL", spark({ sparkConf: uploading, deps: { files: ["s3a://b/a", "local:///b"] } }), true],
  ["a file of the operator's", spark({ sparkConf: uploading, deps: { files: ["s3a://b/a,/etc/hosts"] } }), false],
  ["such a file in its settings", spark({ sparkConf: { ...uploading, "spark.files": "/etc/hosts" } }), false],
  ["such a file as its CA", spark({ sparkConf: { "spark.kubernetes.authenticate.driver.caCertFile": "/a" } }), false],
  ["an option as its main file", spark({ mainApplicationFile: "--conf" }), false],
  ["one of the platform's templates", experiment("kubeflow", "trial-templates"), true],
  ["another team's ConfigMap as its template", experiment(AWAY, "kube-root-ca.crt"), false],
  ["the settings of profiles as its template", experiment("kubeflow", "kubeflow-profile-settings"), false],
  ["a contributor", binding("a"), true],
  ["a contributor who is two", binding("a", "b"), false],
])("an owner's object with %s is judged", async (_, given, isAccepted) => {
  const sent = await lab.tryKubectl("create --dry-run=server --as=other@example.com -f -", JSON.stringify(given));
  expect(sent.status === 0 ? "accepted" : sent.stderr).toMatch(isAccepted ? /^accepted$/ : /kubeflow-profile-/);
});

test("a notebook may set RStudio's header, and none that names a user", async () => {
  const send = (headers) => {
    const metadata = { annotations: { "notebooks.kubeflow.org/http-headers-request-set": JSON.stringify(headers) } };
    const spec = { template: { spec: { containers: [{ name: "a", image: "busybox" }] } } };
    const notebook = object("kubeflow.org/v1", "Notebook", `${HOME}/a`, { metadata, spec });
    return lab.tryKubectl("create --dry-run=server --as=other@example.com -f -", notebook);
  };
  expect(await send({ "X-RStudio-Root-Path": `/notebook/${HOME}/a/` })).toMatchObject({ status: 0 });
  expect((await send({ "Kubeflow-UserId": "heir@example.com" })).stderr).toContain("Only the login names a user");
});

test("a restricted profile admits the pods of every shipped template", () =>
  expectRestrictedAdmits(lab, STRICT_TEAM, HOME));

test("an editor may write each kind that is for users", () => expectUsersKinds(lab, HOME));
