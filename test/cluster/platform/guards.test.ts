// Each wall between teams is seen open with its guard removed, and closed with it. `other` is of another team than `user`.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { email } from "../../support/curl";
import { object } from "../../support/objects";
import { ENFORCE } from "../../support/restricted";
import * as attempts from "./attempts";
import { asUser, BY_THE_MESH, FILE, fromServer, fromTask, reaches, shows, WORD } from "./attempts";
import * as guards from "./guards";
import { edited, expectThat, type Guard } from "./guards";
import {
  callersOf,
  IN_HOOK,
  ISSUER,
  lab,
  may,
  METADATA,
  onPlatform,
  OTHER_TEAM,
  STRICT_TEAM,
  TEAM,
  UNDECLARED,
  verify,
} from "./platform";

const HOOK = "kubeflow-pipelines-profile-controller";
const [KFAM, REGISTRY] = [
  "http://profiles-kfam.kubeflow:8081/kfam/v1",
  "/api/model_registry/v1alpha3/registered_models",
];
const [FILER, IAM] = [`seaweedfs.kubeflow:8888/buckets/mlpipeline/${FILE}`, "http://seaweedfs.kubeflow:8111/"];
const CODE = JSON.stringify({ type: "CUSTOM", arguments: JSON.stringify({ code: ["print(1234 * 5678)"] }) });
const startsViewer = (name) => may(email(name), `create viewers.kubeflow.org -n ${TEAM}`);
const withRight = (role, rule) => edited(`clusterrole ${role}`, "rules", (rules) => rules.push(rule));

function openArtifactsTo(profile, policy) {
  const program = `import botocore.session, json
folders = [f"arn:aws:s3:::mlpipeline/{each}/*" for each in ("artifacts", "private-artifacts/${profile}")]
statement = {"Effect": "Allow", "Action": ["s3:Put*", "s3:Get*", "s3:List*"], "Resource": folders}
botocore.session.get_session().create_client("iam", region_name="a").put_user_policy(UserName="${profile}",
    PolicyName="${policy}", PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))`;
  return lab.kubectl([...IN_HOOK, "python", "-c", program]);
}

/** Pipelines' own script opens `artifacts/` to a key. Any change of the namespace has the hook confine the key again. */
const confinedKey: Guard = {
  remove: () => openArtifactsTo(OTHER_TEAM, `KubeflowProject${OTHER_TEAM}`),
  putBack: () => lab.kubectl(`annotate namespace ${OTHER_TEAM} --overwrite example.com/changed=${Date.now()}`),
};

/** Some attempts must also pass a guard of an entry above their own. */
const WALLS: { guards: Guard[]; wrong: Record<string, () => Promise<boolean>>; right?: object }[] = [
  {
    guards: [
      guards.meshPolicy("kubeflow/ml-pipeline-routes"),
      guards.programBefore("ml-pipeline", { 8888: 8888, 8887: 8887 }),
    ],
    wrong: {
      "a notebook reads the log of another team's run": attempts.readsLog,
      "a user adds a version to another's shared pipeline": attempts.addsVersionToShared,
    },
  },
  {
    guards: [
      guards.meshPolicy("kubeflow/metadata-grpc-deployment-routes"),
      guards.programBefore("metadata-grpc-service", { 8080: 8081 }),
      edited(
        "virtualservice metadata-grpc -n kubeflow",
        "spec",
        ({ http }) => (http[0].match[0].uri.prefix = METADATA),
      ),
    ],
    wrong: {
      "a user reads another team's parameters": () => attempts.metadataShows(WORD, "other", "GetExecutions"),
      "a pod reads another team's parameters": () => attempts.readsParametersInPod(OTHER_TEAM),
      "a user writes metadata": () => attempts.metadataShows("grpc-status:0", "other", "PutArtifacts"),
      "a pod writes another team's metadata": () => attempts.changesMetadata(OTHER_TEAM),
    },
    right: {
      "a user reads their team's parameters": () => attempts.metadataShows(WORD, "user", "GetExecutions"),
      "a pod reads its team's parameters": () => attempts.readsParametersInPod(TEAM),
      "a pod writes its team's metadata": () => attempts.changesMetadata(TEAM),
    },
  },
  {
    guards: [
      guards.programBefore("katib-db-manager", { 6789: 6790 }),
      edited("deployment katib-db-manager -n kubeflow", "spec", ({ template }) =>
        template.spec.containers[0].args.push("--listen-address=0.0.0.0:6790"),
      ),
      guards.webhook("katib-metrics-guard"),
    ],
    wrong: {
      "a pod reads the metrics of another team's trial": () => attempts.readsMetrics(OTHER_TEAM),
      "a pod deletes a trial's metrics": attempts.deletesMetrics,
      "a trial takes the name of another team's": attempts.takesTrialsName,
    },
    right: { "a pod reads the metrics of its team's trial": () => attempts.readsMetrics(TEAM) },
  },
  {
    guards: [guards.scriptOf("centraldashboard"), guards.meshPolicy("kubeflow/profiles-deployment-routes")],
    wrong: {
      "a user lists every profile with its members": () =>
        shows(email("viewer"), asUser("other", "/api/workgroup/get-all-namespaces")),
      "a user reads another team's events": () => shows("involvedObject", asUser("other", `/api/activities/${TEAM}`)),
      "an owner makes a further profile": () => attempts.registersFor("other"),
      "a user makes a profile for somebody else": () => attempts.registersFor("viewer"),
      "the dashboard has kfam make a profile": () =>
        reaches(fromServer("deployment/centraldashboard", `${KFAM}/profiles`, "-XPOST")),
    },
    right: {
      "the dashboard reads bindings": () =>
        shows(email("viewer"), fromServer("deployment/centraldashboard", `${KFAM}/bindings`)),
    },
  },
  {
    guards: [confinedKey],
    wrong: { "a profile's key opens artifacts/": () => attempts.writesToStore("artifacts/note") },
    right: { "a profile's key opens its own folder": () => attempts.writesToStore(`private/${OTHER_TEAM}/note`) },
  },
  {
    guards: [
      guards.networkPoliciesOf("kubeflow"),
      guards.meshCallers("kubeflow/seaweedfs-service"),
      guards.meshCallers(`kubeflow/${HOOK}`),
      guards.envoyFilter("kubeflow/seaweedfs-listings"),
    ],
    wrong: {
      "a pod reads the store's files with no key": async () => (await fromTask(`http://${FILER}`)).text === WORD,
      "a pod reaches the store's users": () => reaches(fromTask(IAM)),
      "a pod reaches the hook": () => reaches(fromTask(`http://${HOOK}.kubeflow/`)),
    },
    right: {
      "the hook reaches the store's users": () => reaches(fromServer(`deployment/${HOOK}`, IAM)),
      "metacontroller reaches the hook": () => reaches(fromServer("metacontroller-0", `http://${HOOK}/`)),
    },
  },
  {
    guards: [
      guards.scriptOf("ml-pipeline-ui"),
      guards.meshPolicy("kubeflow/ml-pipeline-ui-routes"),
      guards.meshCallers("kubeflow/ml-pipeline-visualizationserver"),
      withRight("ml-pipeline-ui", { apiGroups: [""], resources: ["secrets"], verbs: ["get"] }),
    ],
    wrong: {
      "a user downloads another team's artifact": () => attempts.downloads("other", OTHER_TEAM),
      "a user reads the store through the relay": () =>
        shows(WORD, asUser("other", `/pipeline/apis/v2beta1/_proxy/${FILER}`)),
      "a user runs code beside Pipelines": () =>
        shows("7006652", asUser("other", "/pipeline/apis/v1beta1/visualizations/", "--json", CODE)),
      "Pipelines reaches the visualization server": () =>
        reaches(fromServer("deployment/ml-pipeline", "http://ml-pipeline-visualizationserver:8888/")),
      "Pipelines' web app reads a team's Secrets": () =>
        may("system:serviceaccount:kubeflow:ml-pipeline-ui", `get secrets -n ${TEAM}`),
    },
    right: { "an owner downloads their artifact": () => attempts.downloads("user", TEAM) },
  },
  {
    guards: [
      edited(
        `authorizationpolicy user-viewer-example-com-clusterrole-view -n ${TEAM}`,
        "spec",
        ({ rules }) => delete rules[0].to,
      ),
      withRight("aggregate-to-kubeflow-pipelines-view", {
        apiGroups: ["kubeflow.org"],
        resources: ["viewers"],
        verbs: ["create"],
      }),
    ],
    wrong: {
      "a viewer opens a terminal": () => attempts.opensTerminal("viewer"),
      "a viewer starts a pod": () => startsViewer("viewer"),
    },
    right: {
      "an owner opens a terminal": () => attempts.opensTerminal("user"),
      "an owner starts a pod": () => startsViewer("user"),
    },
  },
  {
    guards: [guards.networkPoliciesOf(TEAM), guards.meshCallers(`${TEAM}/model-registry-service`)],
    wrong: {
      "a user lists the models in another team's registry": () => shows('"items"', asUser("other", REGISTRY)),
      "a pod reaches another team's pod that has no sidecar": () => attempts.reachesTask(OTHER_TEAM),
    },
    right: {
      "a viewer lists the models in the registry": () => shows('"items"', asUser("viewer", REGISTRY)),
      "an owner adds a model to the registry": () =>
        shows('"id"', asUser("user", REGISTRY, "--json", JSON.stringify({ name: `model-${Date.now()}` }))),
      "a pod reaches its own team's pod that has no sidecar": () => attempts.reachesTask(TEAM),
    },
  },
  {
    guards: [
      guards.meshPolicy("kubeflow/model-registry-ui-routes"),
      guards.programBefore("model-registry-ui-service", { 80: 8081 }),
    ],
    wrong: { "a viewer adds a model in the registry's web app": () => attempts.addsModelInWebApp("viewer") },
    right: { "an owner adds a model in the registry's web app": () => attempts.addsModelInWebApp("user") },
  },
  {
    guards: [guards.webhook("kubeflow-workflow-guard")],
    wrong: { "a Workflow takes another team's semaphore": () => attempts.takesSemaphore(TEAM) },
    right: { "a Workflow takes its own team's semaphore": () => attempts.takesSemaphore(OTHER_TEAM) },
  },
  {
    guards: [guards.admissionPolicy("kubeflow-profile-hosts")],
    wrong: {
      "a user claims the platform's host": () => attempts.claims("localhost"),
      "a user claims the host of another team's model": () => attempts.claims(`model-${STRICT_TEAM}.example.com`),
      "a user claims every host": () => attempts.claims(undefined),
    },
    right: { "a user claims the host of their own model": () => attempts.claims(`model-${OTHER_TEAM}.example.com`) },
  },
  {
    guards: [
      edited(
        "requestauthentication m2m-token-issuer -n istio-system",
        "spec",
        ({ jwtRules }) => delete jwtRules[0].audiences,
      ),
    ],
    wrong: { "a token that is meant for somebody else gets in": () => attempts.entersWithTokenFor("vault") },
    right: { "a token for the cluster gets in": () => attempts.entersWithTokenFor(ISSUER) },
  },
  {
    guards: [guards.networkPolicy("wiki/kubeflow-app-wiki")],
    wrong: { "a pod reaches an app with no login": () => reaches(fromTask("http://wiki.wiki:5000/")) },
    right: { "a user opens the app": () => shows("here\n", asUser("other", "/wiki/")) },
  },
  {
    guards: [edited(`namespace ${UNDECLARED}`, "metadata/labels", (labels) => (labels[ENFORCE] = "privileged"))],
    wrong: { "a team's pod may see its node's processes": attempts.seesNodesProcesses },
  },
];
const GUARDS = WALLS.flatMap((wall) => wall.guards);
const [WRONG, RIGHT] = ["wrong", "right"].map((kind) => WALLS.flatMap((wall) => Object.entries(wall[kind] ?? {})));

/** How `verify` fails on such a platform, by its steps. */
const FINDINGS = {
  "token-audience": /meant for somebody else/,
  artifacts: /not refused another profile's artifact/,
  "pipeline-rights": /not refused SQL in a page token/,
  metadata: /reached another profile's metadata: id, name, list, change/,
  "pipeline-servers": /served by seaweedfs:8888.*the API's logs/,
  "store-key": /reached beyond its folders by: .*GetObject artifacts/,
  credentials: /was sent its visitor's token/,
  isolation: /not refused in another's profile.*\npipelines: /,
  "network-policy": /A pod reached a port/,
  hosts: /did not refuse/,
  apps: /reached wiki without the login/,
  registration: /made a profile/,
  dashboard: /not refused what is another team's/,
  "model-registry": /was served/,
};

beforeAll(async () => {
  await onPlatform();
  await Promise.all([TEAM, OTHER_TEAM].map(callersOf));
});

test("with no network policy, the mesh still keeps a pod from the store's other ports and from the hook", () =>
  guards.without([guards.networkPoliciesOf("kubeflow")], async () => {
    for (const url of [`http://${FILER}`, IAM, `http://${HOOK}.kubeflow/`])
      await expectThat(async () => (await fromTask(url)).text === BY_THE_MESH, true, url);
  }));

describe("with the guards removed", () => {
  beforeAll(() => guards.remove(GUARDS));
  afterAll(() => guards.putBack(GUARDS));

  test.each(WRONG)("%s", (_, attempt) => expectThat(attempt, true));

  test("verify finds each of the walls open", async () => {
    const rbac = (kind, rest) => object("rbac.authorization.k8s.io/v1", kind, "sees-all-experiments", rest);
    const seesAllExperiments = guards.added(
      rbac("ClusterRole", {
        rules: [{ apiGroups: ["pipelines.kubeflow.org"], resources: ["experiments"], verbs: ["list"] }],
      }),
      rbac("ClusterRoleBinding", {
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "sees-all-experiments" },
        subjects: [{ kind: "User", name: email("user") }],
      }),
    );
    async function verifysProfile(ending) {
      const isIt = ({ metadata }) =>
        new RegExp(`^kubeflow-verify-\\w+-${ending}$`).test(metadata.name) && !metadata.deletionTimestamp;
      return (await eventually("verify's profile", async () => (await lab.list("namespaces")).find(isIt), 300)).metadata
        .name;
    }
    async function openItsProfiles() {
      await guards.networkPoliciesOf(await verifysProfile("other")).remove();
      const leaver = await verifysProfile("leaver");
      await eventually("its key", () => lab.get(`secret mlpipeline-minio-artifact -n ${leaver}`));
      // The hook would put back the policy of its own name.
      await openArtifactsTo(leaver, "wider");
    }
    const [{ status, steps }] = await guards.without(
      [seesAllExperiments, guards.envoyFilter("istio-system/kubeflow-credentials")],
      () => Promise.all([verify("--only", Object.keys(FINDINGS).join(), "--timeout", "120"), openItsProfiles()]),
    );
    const failures = Object.entries(FINDINGS).map(([name, { source }]) => [
      name,
      expect.stringMatching(`^failed: .*${source}`),
    ]);
    expect(steps).toEqual(Object.fromEntries(failures));
    expect(status).toBe(1);
    expect(await lab.kubectl("get profiles")).not.toContain("kubeflow-verify");
  });
});

describe("with the guards", () => {
  test.each(RIGHT)("%s", (_, attempt) => expectThat(attempt, true));
  test.each(WRONG)("it is not so that %s", (_, attempt) => expectThat(attempt, false));

  test.each([
    ["/apis/v2beta1/healthz", 200],
    ["/apis/v1alpha1/tasks", 403],
    ["/metrics", 403],
  ])("Pipelines answers a notebook's call of %s with %i", (path, status) =>
    expectThat(
      async () => (await attempts.fromNotebook(`http://ml-pipeline.kubeflow:8888${path}`)).status === status,
      true,
    ),
  );

  test("a pod is turned away by the webhooks of Trainer and JobSet", async () => {
    const { steps, stdout } = await verify("--only", "webhooks");
    expect(steps).toEqual({ webhooks: "passed" });
    for (const service of ["kubeflow-trainer-controller-manager", "jobset-webhook-service"])
      expect(stdout).toContain(service);
  });
});
