import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { beforeAll, describe, expect, test } from "vitest";
import { podsOfTemplates } from "../support/restricted";
import { platform } from "../support/platform";
import { PRODUCTION } from "../support/production";
import { folderOf } from "../support/run";
import { HAS_UPSTREAM } from "../support/upstream";

const { trustedCa } = PRODUCTION;
const envOf = ({ env = [] }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));

describe.skipIf(!HAS_UPSTREAM)("trustedCa", () => {
  let built, plain;
  beforeAll(() => {
    built = platform({ trustedCa });
    plain = platform({ preset: "kserve" });
  });

  test.each(["knative-serving/controller", "cert-manager/cert-manager", "kubeflow/katib-controller"])(
    "reaches %s, which calls a registry or an issuer",
    (id) => {
      const { volumes, containers } = built.pod(id);
      const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === "trusted-ca");
      const { configMap } = volumes.find(({ name }) => name === "trusted-ca");
      expect(built.env(id).SSL_CERT_DIR.split(":")).toEqual(["/etc/ssl/certs", mountPath]);
      expect(built.get(`ConfigMap/${id.split("/")[0]}/${configMap.name}`).data["ca.crt"]).toBe(trustedCa);
    },
  );

  const configOf = ({ get }, key) => JSON.parse(get("ConfigMap/kubeflow/inferenceservice-config").data[key]);

  test("reaches KServe's storage initializer and logger, which go on trusting the public CAs", () => {
    const { caBundleConfigMapName, caBundleVolumeMountPath } = configOf(built, "storageInitializer");
    const bundle = built.get(`ConfigMap/kubeflow/${caBundleConfigMapName}`).data["cabundle.crt"];
    expect([trustedCa, ...rootCertificates].filter((pem) => !bundle.includes(pem))).toEqual([]);
    const file = `${caBundleVolumeMountPath}/cabundle.crt`;
    expect(envOf(built.get("ClusterStorageContainer/default").spec.container)).toEqual({
      REQUESTS_CA_BUNDLE: file,
      SSL_CERT_FILE: file,
    });
    expect(configOf(built, "logger")).toMatchObject({ caBundle: "global-ca-bundle", caCertFile: "cabundle.crt" });
    expect(configOf(plain, "storageInitializer").caBundleConfigMapName).toBe("");
  });

  test.each([
    ["a declared profile", { "ca.crt": "PRIVATE" }, "PUBLIC\nPRIVATE"],
    ["any other namespace", {}, "PUBLIC"],
  ])("gives Trainer's initializers the right CAs in %s", (_, given, expected) => {
    const pods = podsOfTemplates(built.objects.filter(({ kind }) => kind === "ClusterTrainingRuntime"))
      .map(([, spec]) => spec)
      .filter(({ containers }) => containers[0].name.endsWith("-initializer"));
    expect(pods).toHaveLength(6);
    for (const { initContainers, containers } of pods) {
      const [{ command, volumeMounts }] = initContainers;
      const [ca, bundle] = volumeMounts.map(({ mountPath }) => mountPath);
      const inCa = Object.entries(given).map(([name, text]) => [`${ca}/${name}`, text]);
      const root = folderOf({
        "etc/ssl/certs/ca-certificates.crt": "PUBLIC",
        [`${bundle}/.keep`]: "",
        ...Object.fromEntries(inCa),
      });
      execFileSync(command[0], [command[1], command[2].replaceAll("/etc/", `${root}/etc/`)]);
      expect(containers[0].volumeMounts).toContainEqual({ ...volumeMounts[1], readOnly: true });
      expect(readFileSync(root + envOf(containers[0]).REQUESTS_CA_BUNDLE, "utf8")).toBe(expected);
    }
  });
});
