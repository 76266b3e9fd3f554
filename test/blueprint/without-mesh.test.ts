import { describe, expect, test } from "vitest";
import * as kf from "../../src";
import { frontendOf } from "../../src/components/kubeflow/frontend";
import { faultsOf } from "../../src/validate/faults";
import { underMocks } from "../support/mocks";
import { mentions, platform } from "../support/platform";
import { PRODUCTION } from "../support/production";
import { HAS_UPSTREAM, RELEASE } from "../support/upstream";

const httpRoute = { parentRefs: [{ name: "public", namespace: "gateways" }] };
const published = (front, more = {}) => ({ hostname: "ml.example.com", tls: { external: true }, front, ...more });
const kindsOf = ({ objects }) => [...new Set(objects.map(({ kind }) => kind))];

describe.skipIf(!HAS_UPSTREAM)("with no mesh", () => {
  describe.each(["pipelines", "kserve"])("the preset %s", (preset) => {
    const alone = (args = {}) => platform({ preset, allowUnsafe: [], ...args });

    test("has no Istio object, publishes nothing and holds no published credential", () => {
      const result = alone();
      expect(result.objects.filter(({ apiVersion, spec }) => /istio\.io/.test(apiVersion + spec?.group))).toEqual([]);
      expect(kindsOf(result).filter((kind) => /Ingress|Route/.test(kind as string))).toEqual([]);
      const types = result.objects.filter(({ kind }) => kind === "Service").map(({ spec }) => spec.type ?? "ClusterIP");
      expect([...new Set(types)]).toEqual(["ClusterIP"]);
      expect(mentions(result.objects, /minio123/)).toEqual([]);
      expect([...result.blueprint.warnings, ...faultsOf(result.blueprint)]).toEqual([]);
    });

    test("is published only by name, and then not over plain HTTP", () => {
      const gateway = published({ httpRoute });
      expect(() => alone({ gateway })).toThrow(/gateway.front: with no mesh there is no login[^]*add noLogin/);
      expect(() => alone({ gateway: { ...gateway, tls: undefined }, allowUnsafe: ["noLogin"] })).toThrow("plainHttp");
    });

    test.each([
      [{ hostname: "http://ml.example.com" }, "gateway.front: is required"],
      [published({ httpRoute }, { serviceType: "NodePort" }), "gateway.serviceType: has no effect with no mesh"],
    ])("refuses the gateway %j", (gateway, message) => {
      expect(() => platform({ preset, gateway })).toThrow(message);
    });

    test("is named to whoever switches the mesh off under the whole platform", () => {
      expect(() => platform({ components: { istio: false, gateway: false } })).toThrow(`use \`preset: ${preset}\``);
    });
  });

  describe("Pipelines", () => {
    const pipelines = (settings: any = true, args = {}) =>
      platform({ preset: "pipelines", allowUnsafe: [], components: { pipelines: settings }, ...args });

    test("has at most 110 objects, and no right outside its namespace", () => {
      const result = pipelines();
      expect(result.objects.length).toBeLessThanOrEqual(110);
      expect(kindsOf(result)).not.toContain("ClusterRoleBinding");
      expect(result.get("Namespace/kubeflow").metadata.labels).toEqual({
        "pod-security.kubernetes.io/enforce": "baseline",
      });
    });

    test("admits only its own namespace, and runs no visualization server", () => {
      const { objects, get, env } = pipelines();
      const policies = objects.filter(({ kind }) => kind === "NetworkPolicy");
      expect(policies.flatMap(({ spec }) => spec.ingress)).toEqual(
        expect.arrayContaining([
          { from: [{ podSelector: {} }] },
          { from: [{ podSelector: {} }], ports: [{ port: 8333 }] },
        ]),
      );
      expect(policies.flatMap(({ spec }) => spec.ingress)).toHaveLength(2);
      const { matchLabels } = get("NetworkPolicy/kubeflow/ml-pipeline-servers").spec.podSelector;
      for (const { spec } of objects.filter(({ kind }) => kind === "Deployment"))
        expect(spec.template.metadata.labels).toMatchObject(matchLabels);
      expect(get("Deployment/kubeflow/ml-pipeline-visualizationserver")).toBeUndefined();
      expect(env("kubeflow/ml-pipeline-ui").NODE_OPTIONS).toContain("web-app.cjs");
    });

    test("takes an outside database and store, whose one key is then nobody else's", () => {
      const { database } = PRODUCTION.components.pipelines;
      const objectStore = { host: "s3.example.com", bucket: "runs", accessKey: "a", secretKey: "b" };
      const result = pipelines({ database, objectStore }, { trustedCa: PRODUCTION.trustedCa, highAvailability: true });
      expect(kindsOf(result)).not.toContain("PersistentVolumeClaim");
      expect(result.env("kubeflow/ml-pipeline").OBJECTSTORECONFIG_HOST).toBe("s3.example.com");
      expect(result.get("Deployment/kubeflow/ml-pipeline").spec.replicas).toBe(2);
      expect(result.pod("kubeflow/metadata-grpc-deployment").initContainers[0].image).toContain("metadata-writer");
      expect(result.get("ConfigMap/kubeflow/trusted-ca").data["ca.crt"]).toBe(PRODUCTION.trustedCa);
    });

    test("works as a class, but not in a namespace where tasks cannot start", async () => {
      const { find } = await underMocks(() => new kf.Pipelines("own", RELEASE));
      expect(find("Deployment/kubeflow/ml-pipeline").type).toBe("kubernetes:apps/v1:Deployment");
      await underMocks(() => {
        const after = [new kf.Namespaces("shared", RELEASE)];
        expect(() => new kf.Pipelines("own", { after })).toThrow("after: the namespace kubeflow has Pod Security");
      });
    });

    test("publishes its web app alone", () => {
      const gateway = published({ ingress: { className: "traefik" } });
      const { get, blueprint } = pipelines(true, { gateway, allowUnsafe: ["noLogin"] });
      expect(frontendOf(blueprint).gateway.publicUrl).toBe("https://ml.example.com");
      expect(get("Ingress/kubeflow/kubeflow-front").spec.rules).toMatchObject([
        { host: "ml.example.com", http: { paths: [{ backend: { service: { name: "ml-pipeline-ui" } } }] } },
      ]);
      expect(get("NetworkPolicy/kubeflow/allow-front-to-ml-pipeline-ui").spec.ingress).toEqual([
        { ports: [{ port: 3000, protocol: "TCP" }] },
      ]);
    });
  });

  describe("KServe", () => {
    const configOf = (gateway?) => {
      const { data } = platform({ preset: "kserve", gateway }).get("ConfigMap/kubeflow/inferenceservice-config");
      return { ...JSON.parse(data.ingress), ...JSON.parse(data.deploy) };
    };

    test("runs in its standard mode, with no web app and no Ingress for a model", () => {
      expect(configOf()).toMatchObject({ defaultDeploymentMode: "Standard", disableIngressCreation: true });
      expect(mentions(platform({ preset: "kserve" }).objects, /models-web-app/)).toEqual([]);
    });

    test.each([
      [{ httpRoute }, { enableGatewayApi: true, kserveIngressGateway: "gateways/public" }],
      [{ ingress: { className: "traefik" } }, { enableGatewayApi: false, ingressClassName: "traefik" }],
    ])("publishes models through %j", (front, values) => {
      const all = { ...values, ingressDomain: "ml.example.com", disableIngressCreation: false };
      expect(configOf(published(front))).toMatchObject(all);
    });

    test.each([
      [published({ httpRoute: { parentRefs: [{ ...httpRoute.parentRefs[0], sectionName: "a" }] } }), "parentRefs"],
      [published({ ingress: { annotations: { a: "b" } } }), "gateway.front.ingress.annotations"],
      [published({ ingress: {} }, { tls: { secretName: "a" } }), "gateway.tls"],
    ])("refuses what it has no place for: %j", (gateway, path) => {
      expect(() => configOf(gateway)).toThrow(`${path}: KServe`);
    });
  });
});
