// The one platform of this world. The last release installs it, two teams store their work, and today's code takes it over.
import { createHash } from "node:crypto";
import { ROOT } from "../../../stacks/local/shell";
import { eventually } from "../../rig/lab";
import { labIn, startingPoint, step } from "../../rig/world";
import { webApp } from "../../support/apps";
import { email, FORWARDED, loggedIn, staticUsers } from "../../support/curl";
import { buildRelease, LAST_RELEASE } from "../../support/last-release";
import { callersIn } from "../../support/models";
import { object } from "../../support/objects";
import { prepareMonitoring } from "../../support/prometheus";
import { RESTRICTED_PROFILE } from "../../support/restricted";
import { fileOf } from "../../support/run";
import { storeWork } from "../../support/stored";
import { RELEASE } from "../../support/upstream";

export const lab = labIn("platform");

export const [TEAM, OTHER_TEAM] = ["kubeflow-user-example-com", "team-b"];
/** Its name ends in another profile's, so that a model's host name fits both. */
export const STRICT_TEAM = `strict-${OTHER_TEAM}`;
/** No stack declares this profile. */
export const UNDECLARED = "later";
const OWNERS = { [TEAM]: "user", [OTHER_TEAM]: "other", [UNDECLARED]: "heir" };

/** The issuer of the sandbox's service accounts' tokens. */
export const ISSUER = "https://kubernetes.default.svc.cluster.local";

/** `otherTeam` takes the place of that profile's settings. */
export function stackOf(
  components = {},
  otherTeam: object = { owner: email("other"), serviceAccountAnnotations: { "example.com/role": "b" } },
) {
  return {
    ...RELEASE,
    crdDescriptions: false,
    monitoring: true,
    apps: { wiki: { namespace: "wiki", service: "wiki", port: 5000, selector: { app: "wiki" } } },
    components: {
      kueue: true,
      kuberay: true,
      modelRegistry: { namespace: TEAM },
      dex: { users: staticUsers("user", "viewer", "other", "heir", "admin", "guest", "newcomer") },
      oauth2Proxy: { serviceAccountTokens: { issuer: ISSUER, jwksUri: "http://keys.keys.svc:5000/" } },
      profiles: {
        admins: [email("admin")],
        selfService: true,
        profiles: [
          { name: TEAM, owner: email("user"), contributors: [{ email: email("viewer"), role: "view" }] },
          { name: OTHER_TEAM, ...otherTeam },
          { ...RESTRICTED_PROFILE, name: STRICT_TEAM },
        ],
      },
      ...components,
    },
  };
}

/** A server in a namespace of its own that answers with this text. */
function pageOf(name, text) {
  const command = ["sh", "-c", 'echo "$0" >/tmp/index.html; exec httpd -f -p 5000 -h /tmp', text];
  return webApp(name, name, { containers: [{ name: "main", image: "busybox", command }] });
}

const installed = startingPoint(async () => {
  await lab.from();
  await prepareMonitoring(lab);
  // istiod may not read the API server's keys, so they are published as a cloud would publish them.
  await lab.apply([...pageOf("keys", await lab.kubectl("get --raw /openid/v1/jwks")), ...pageOf("wiki", "here")]);
  lab.useLibraryAt(await buildRelease(LAST_RELEASE));
  await step("the last release installs the platform", () => lab.up(stackOf()));
});

/** What holds data or a credential, with a hash of each credential. */
async function holdings() {
  const found = await lab.list("profiles,persistentvolumeclaims,secrets --all-namespaces");
  const hashOf = (data = {}) => createHash("sha256").update(JSON.stringify(data)).digest("hex");
  return found.map(({ kind, metadata, data }) =>
    [kind, metadata.namespace, metadata.name, metadata.uid, hashOf(data)].join(" "),
  );
}

const inUse = startingPoint(async () => {
  await lab.from(installed);
  const owner = { kind: "User", name: email(OWNERS[UNDECLARED]) };
  await lab.apply(object("kubeflow.org/v1", "Profile", UNDECLARED, { spec: { owner } }));
  await eventually("its key", () => lab.get(`secret mlpipeline-minio-artifact -n ${UNDECLARED}`));
  // The SeaweedFS that stands in for the last release's reads profiles' keys only as it starts.
  await lab.kubectl("delete pod -n kubeflow -l app=seaweedfs");
  await lab.kubectl("wait pod -n kubeflow -l app=seaweedfs --for=condition=Ready --timeout=300s");
  await step("two teams store their work", () => Promise.all([TEAM, OTHER_TEAM].map((team) => storeWork(lab, team))));
  return { census: await lab.census(), held: await holdings() };
});

/** Its value is what the upgrade did wrong. */
export const upgraded = startingPoint(async () => {
  const before = await lab.from(inUse);
  const since = lab.mark();
  lab.useLibraryAt(ROOT);
  await step("one run upgrades it", () => lab.up(stackOf()));
  const [census, held] = [await lab.census(), await holdings()];
  return {
    failedWrites: since.failedWrites(),
    replaced: Object.keys(before.census).filter((id) => id in census && census[id] !== before.census[id]),
    lostOrChanged: before.held.filter((each) => !held.includes(each)),
    uninjectedPods: await lab.uninjectedPods(),
  };
});

/** Begins a file's tests. */
export async function onPlatform() {
  await lab.from(upgraded);
  await lab.ensure(stackOf());
}

export const sessionOf = (name) => loggedIn(lab, FORWARDED, name);

const callers = {};
/** A profile's pod with a sidecar, and one without. They stay for the next test. */
export const callersOf = (profile) => (callers[profile] ??= callersIn(lab, OWNERS[profile], profile));

/** As `user`. A failure's text hides each password of the config, so this config has none that is a word, as `other` is. */
export function verifyWith(password, ...args) {
  const stack = stackOf();
  for (const user of stack.components.dex.users) user.password = "in-no-sentence";
  return lab.verify([...args, "--config", fileOf(stack)], { KUBEFLOW_PASSWORD: password });
}

export const verify = (...args) => verifyWith("user", ...args);

export const may = async (user, request) => (await lab.tryKubectl(`auth can-i --as=${user} ${request}`)).status === 0;

/** The hook's image has Amazon's client, and its variables have the store's own key. */
export const IN_HOOK = "exec -n kubeflow deployment/kubeflow-pipelines-profile-controller --".split(" ");

export const METADATA = "/ml_metadata.MetadataStoreService";

/** Sends an empty message, as a run's page does. */
export const callMetadata = (send, method) =>
  send(`${METADATA}/${method}`, "-H", "content-type: application/grpc-web-text", "--data", "AAAAAAA=");

/** Gives the function with which a pod asks the store for a file, with a profile's key. */
export async function storeAs(profile) {
  const { data } = await eventually("the key", () => lab.get(`secret mlpipeline-minio-artifact -n ${profile}`));
  const signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${atob(data.accesskey)}:${atob(data.secretkey)}`];
  // Older versions of curl leave this header out, and the store needs it.
  signed.push("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD");
  const [, pod] = await callersOf(OTHER_TEAM);
  return async (key, ...args) =>
    answerOf(await pod(`http://seaweedfs.kubeflow:8333/mlpipeline/${key}`, ...signed, ...args));
}

/** Reads what one of `callersOf` has printed. With no answer, the status is 0. */
export const answerOf = (printed) => ({ text: printed.slice(0, -3).trim(), status: Number(printed.slice(-3)) });
