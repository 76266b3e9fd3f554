import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { composePlatform } from "../../src/components/kubeflow/blueprint";
import { containersOf, idOf, podSpecOf } from "../../src/manifest";
import { blueprintOf, mentions, platform, withoutHookScript } from "../support/platform";
import { existing, PRODUCTION } from "../support/production";
import { folderOf } from "../support/run";
import { HAS_UPSTREAM, RELEASE } from "../support/upstream";
import { oidc } from "../support/variants";

const vault = (key) => existing("vault", key);
const gateway = { hostname: "ml.example.com" };
const dexConfigOf = ({ get }) => parse(get("ConfigMap/auth/dex").data["config.yaml"]);

describe.skipIf(!HAS_UPSTREAM)("existing Secrets", () => {
  const components = {
    dex: { clientSecret: vault("client"), users: [{ email: "ada@example.com", password: vault("hash") }] },
    oauth2Proxy: { cookieSecret: vault("cookie") },
    pipelines: {
      databasePassword: vault("pipelines"),
      objectStoreAccessKey: vault("id"),
      objectStoreSecretKey: vault("key"),
    },
    katib: { databasePassword: vault("katib") },
    modelRegistry: { databasePassword: vault("registry") },
  };

  test("with every credential in one, nothing is generated and no pod reads a key that is gone", () => {
    const { blueprint, objects, env } = platform({ components });
    expect(blueprint.credentials).toEqual([]);
    expect(mentions(objects, /\(\(kubeflow:/)).toEqual([]);
    const dangling = objects.flatMap((object) =>
      containersOf(podSpecOf(object))
        .flatMap((container) => container.env ?? [])
        .flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? [])
        .filter(({ name, key }) =>
          blueprint.plan.index
            .get("", "Secret", object.metadata.namespace, name)
            .some(({ data, stringData }) => !(key in { ...data, ...stringData })),
        )
        .map(({ key }) => `${idOf(object)} ${key}`),
    );
    expect(dangling).toEqual([]);
    expect(env("auth/dex").OIDC_CLIENT_SECRET).toEqual({ secretKeyRef: { name: "vault", key: "client" } });
    expect(env("oauth2-proxy/oauth2-proxy").OAUTH2_PROXY_CLIENT_SECRET).toEqual({
      secretKeyRef: { name: "vault", key: "client" },
    });
    expect(env("kubeflow/seaweedfs").secretkey).toEqual({ secretKeyRef: { name: "vault", key: "key" } });
  });

  test("each reader waits for the key, and so does the Secret that used to hold it", () => {
    const { steps } = blueprintOf({ components }).plan;
    const waiting = steps.filter(({ gates }) => gates.some(({ key }) => key === "secret kubeflow/vault/katib"));
    expect(waiting.map(({ object }) => idOf(object)).sort()).toEqual([
      "Deployment/kubeflow/katib-db-manager",
      "Deployment/kubeflow/katib-mysql",
      "Secret/kubeflow/katib-mysql-secrets",
    ]);
  });

  test("one for a pull secret or a TLS key is named where Kubernetes looks for it", () => {
    const { get, pod } = platform({
      preset: "trainer",
      images: { pullSecrets: [{ name: "a", dockerConfigJson: existing("login", ".dockerconfigjson") }] },
      gateway: { ...gateway, tls: { privateKey: existing("wildcard", "tls.key") } },
    });
    expect(pod("istio-system/istiod").imagePullSecrets).toEqual([{ name: "login" }]);
    expect(get("Gateway/kubeflow/kubeflow-gateway").spec.servers[1].tls.credentialName).toBe("wildcard");
  });

  test.each([
    [
      { katib: { databasePassword: existing("katib-mysql-secrets", "a") } },
      /katib.databasePassword.existingSecret.name: the library writes/,
    ],
    [
      { katib: { databasePassword: { existingSecret: { name: "a" } } } },
      /databasePassword.existingSecret.key: is required/,
    ],
    [{ katib: { databasePassword: "it's" } }, /databasePassword: must be text with no space, quote/],
    [
      { katib: { database: { host: "a", username: "a", password: { rotation: 1 } } } },
      /password.rotation: unknown key/,
    ],
    [{ oauth2Proxy: { cookieSecret: "short" } }, /cookieSecret: must be 16, 24 or 32 bytes/],
    [
      { pipelines: { objectStore: { host: "a", bucket: "a", accessKey: "a" } } },
      /give `accessKey` and `secretKey` together/,
    ],
    [{ pipelines: { database: { host: "a", username: "a", password: "a", tls: true } } }, /^trustedCa: is required/],
    [{ oauth2Proxy: { allowedGroups: ["ml"] } }, /allowedGroups: no user is in any of them/],
    [{ dex: { connectors: [{ id: "a", type: "github", config: {} }] } }, /^gateway.hostname: is required/],
    [
      { dex: { connectors: [{ id: "a", type: "ldap", config: { list: [vault("a")] } }] } },
      /config.list\[0\]: Dex reads no Secret/,
    ],
  ])("%j is refused", (components, message) => expect(() => blueprintOf({ components })).toThrow(message));

  test("an Output cannot stand for one", () => {
    const components = { katib: { databasePassword: Promise.resolve() } };
    const [binding] = composePlatform({ ...RELEASE, components }, "test").bindings.values();
    expect(() => binding.accept(vault("a"))).toThrow("databasePassword: an Output must hold the value itself");
  });
});

describe.skipIf(!HAS_UPSTREAM)("scripts that handle a password", () => {
  /** Runs an init container's script with its folder moved, and returns the file that it wrote. */
  function runInit({ command, volumeMounts, env: variables }, env) {
    const folder = folderOf();
    const file = variables.find(({ name }) => name === "STATEMENTS").value;
    const STATEMENTS = file.replace(volumeMounts.at(-1).mountPath, folder);
    const { status, stderr } = spawnSync("sh", ["-c", command[2]], {
      env: { PATH: process.env.PATH, STATEMENTS, ...env },
      encoding: "utf8",
    });
    return status === 0 ? readFileSync(STATEMENTS, "utf8") : stderr;
  }

  test("MySQL's changes it only in a database that exists, and refuses one that would break the statement", () => {
    const [writer] = platform({ components: { katib: { databasePassword: { rotation: 1 } } } }).pod(
      "kubeflow/katib-mysql",
    ).initContainers;
    const DATA = folderOf();
    expect(runInit(writer, { DATA, PASSWORD: "a$b" })).not.toContain("ALTER");
    mkdirSync(`${DATA}/mysql`);
    expect(runInit(writer, { DATA, PASSWORD: "a$b*" })).toContain("'root'@'%' IDENTIFIED BY 'a$b*';");
    for (const PASSWORD of ["a'b", "a\\b", "a\n", 'a"'])
      expect(runInit(writer, { DATA, PASSWORD })).toBe("The password must have no space, quote or backslash.\n");
  });

  test("the metadata server reaches a database with TLS only through a relay that has the CA", () => {
    const { pod, env } = platform(PRODUCTION);
    const { initContainers, volumes } = pod("kubeflow/metadata-grpc-deployment");
    const [{ command, env: target, volumeMounts, restartPolicy }] = initContainers;
    const { MYSQL_HOST, MYSQL_PORT } = env("kubeflow/metadata-grpc-deployment");
    expect(command[2]).toContain(`start_server(serve, "${MYSQL_HOST}", os.environ["RELAY_PORT"])`);
    expect(target).toContainEqual({ name: "RELAY_PORT", value: MYSQL_PORT });
    expect(target).toContainEqual({ name: "MYSQL_CA", value: `${volumeMounts[0].mountPath}/ca.crt` });
    expect(volumes.map(({ name }) => name)).toContain(volumeMounts[0].name);
    expect([restartPolicy, target[0]]).toEqual(["Always", { name: "MYSQL_HOST", value: "kubeflow.db.example.com" }]);
  });
});

describe.skipIf(!HAS_UPSTREAM)("a store with no key", () => {
  test("leaves no key anywhere, and gives the accounts and each team their roles", () => {
    const { objects, get, env } = platform(PRODUCTION);
    const roleOf = (id) => get(`ServiceAccount/${id}`).metadata.annotations["eks.amazonaws.com/role-arn"];
    // The hook is told the name of the Secret that it gives a profile.
    expect(mentions(withoutHookScript(objects), /(?<!"key\\":\\")mlpipeline-minio-artifact/)).toEqual([]);
    expect(env("kubeflow/ml-pipeline").OBJECTSTORECONFIG_ACCESSKEY).toBe("");
    expect(parse(get("ConfigMap/kubeflow/workflow-controller-configmap").data.artifactRepository).s3.useSDKCreds).toBe(
      true,
    );
    expect(roleOf("kubeflow/ml-pipeline")).toMatch(/role\/pipelines$/);
    expect(roleOf("research/default-editor")).toMatch(/role\/research$/);
    expect(roleOf("research/default")).toBeUndefined();
  });

  test("on Cloud Storage takes the artifacts of runs, and the bundled store stays", () => {
    const { get } = platform({
      components: { pipelines: { objectStore: { host: "storage.googleapis.com", bucket: "runs" } } },
    });
    expect(get("ConfigMap/kubeflow/kfp-launcher").data.defaultPipelineRoot).toBe("gs://runs/v2/artifacts");
    expect(get("Deployment/kubeflow/seaweedfs")).toBeDefined();
  });
});

describe.skipIf(!HAS_UPSTREAM)("identity", () => {
  test("a connector of any type keeps its secrets and dollar signs out of Dex's file", () => {
    const config = { host: "ldap:636", bindPW: "hunter2", userSearch: { filter: "(a=$b)" }, rootCAData: vault("ca") };
    const built = platform({ components: { dex: { connectors: [{ id: "corp", type: "ldap", config }] } } });
    const [{ config: written }] = dexConfigOf(built).connectors;
    const { stringData } = built.get("Secret/auth/dex-oidc-client");
    expect(Object.keys(written)).toEqual(Object.keys(config));
    expect(stringData[written.bindPW.slice(1)]).toMatch(/^\(\(kubeflow:.*bindPW/);
    expect(stringData[written.userSearch.filter.slice(1)]).toBe("(a=$b)");
    expect(built.env("auth/dex")[written.rootCAData.slice(1)]).toEqual({ secretKeyRef: { name: "vault", key: "ca" } });
  });

  test("one that redirects is told where to come back to", () => {
    const built = platform({
      gateway,
      components: { dex: { connectors: [{ id: "hub", type: "github", config: {} }] } },
    });
    expect(dexConfigOf(built).connectors[0].config).toEqual({ redirectURI: "http://ml.example.com/dex/callback" });
  });

  test("with no Dex, oauth2-proxy and the gateway read the same claims", () => {
    const oauth2Proxy = {
      oidc: { ...oidc, userClaim: "upn", groupsClaim: "roles", trustUnverifiedEmail: true },
      allowedGroups: ["ml"],
    };
    const { get } = platform({ gateway, components: { oauth2Proxy } });
    const options = get("ConfigMap/oauth2-proxy/oauth2-proxy").data["oauth2_proxy.cfg"];
    expect(options).toContain(
      'oidc_email_claim = "upn"\noidc_groups_claim = "roles"\ninsecure_oidc_allow_unverified_email = true',
    );
    expect(get("RequestAuthentication/istio-system/dex-jwt").spec.jwtRules[0].outputClaimToHeaders).toEqual([
      { claim: "upn", header: "kubeflow-userid" },
      { claim: "roles", header: "kubeflow-groups" },
    ]);
    expect(get("AuthorizationPolicy/istio-system/istio-ingressgateway-require-jwt").spec.rules[1].when[0]).toEqual({
      key: "request.auth.claims[roles]",
      notValues: ["ml"],
    });
  });

  test("oauth2-proxy takes an unverified email from Dex only if no connector relies on its refusal", () => {
    const trusting = { ...oidc, id: "entra", trustUnverifiedEmail: true };
    const outcome = (...connectors) => {
      const { get, blueprint } = platform({ gateway, components: { dex: { connectors } } });
      const options = get("ConfigMap/oauth2-proxy/oauth2-proxy").data["oauth2_proxy.cfg"];
      return { isAllowed: options.includes("allow_unverified_email = true"), warnings: blueprint.warnings };
    };
    const github = { id: "hub", type: "github", config: {} };
    expect(outcome(github)).toEqual({ isAllowed: false, warnings: [] });
    expect(outcome(trusting, github)).toEqual({ isAllowed: true, warnings: [] });
    expect(outcome(trusting, { ...oidc, id: "open" })).toEqual({
      isAllowed: false,
      warnings: [expect.stringMatching(/entra accepts .* but not one in which it is false.* from open too/)],
    });
  });

  test("a trusted CA reaches each caller, and must be certificates alone", () => {
    const { objects } = platform(PRODUCTION);
    expect(
      mentions(objects, /SSL_CERT_DIR/)
        .map((line) => line.split(":")[0].split("/").at(-1))
        .sort(),
    ).toEqual([
      ...[
        "cert-manager",
        "dex",
        "istiod",
        "katib-controller",
        "katib-db-manager",
        "kubeflow-pipelines-profile-controller",
        "metacontroller",
        "metadata-grpc-deployment",
        "ml-pipeline",
        "ml-pipeline-ui",
      ],
      ...["oauth2-proxy", "workflow-controller", "workflow-controller-configmap"],
    ]);
    const key = execFileSync("openssl", ["genpkey", "-algorithm", "ed25519"], { encoding: "utf8" });
    for (const trustedCa of [
      "ca.pem",
      PRODUCTION.trustedCa + key,
      PRODUCTION.trustedCa.slice(0, 200),
      PRODUCTION.trustedCa.replaceAll("\n", " "),
    ])
      expect(() => blueprintOf({ trustedCa })).toThrow("trustedCa: must be one or more whole PEM certificates");
  });
});
