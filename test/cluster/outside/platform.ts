// A new install of today's code with an outside database, store and provider, and no Knative.
import { eventually } from "../../rig/lab";
import { labIn, startingPoint, step } from "../../rig/world";
import { privateCa } from "../../support/certificates";
import { PLATFORM, PROVIDER, provider } from "../../support/identity-provider";
import { mysqlWithTls, storeWithTls } from "../../support/outside";
import { RELEASE } from "../../support/upstream";

export const lab = labIn("outside");

const database = { host: "mysql.db.svc", username: "root", password: "outside", tls: true };

export const stackWith = (ca, key) => ({
  ...RELEASE,
  allowUnsafe: ["sharedStoreKey"],
  trustedCa: ca.pem,
  gateway: { hostname: PLATFORM, tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
  components: {
    knative: false,
    oauth2Proxy: {
      emailDomains: ["corp.example"],
      oidc: { issuer: PROVIDER, clientId: "kubeflow", clientSecret: "shared", trustUnverifiedEmail: true },
    },
    pipelines: {
      database,
      objectStore: { host: "s3.store.svc", port: 8443, bucket: "runs", accessKey: key, secretKey: key + key },
    },
    katib: { database },
    profiles: { profiles: [{ name: "team", owner: "member@corp.example" }] },
  },
});

/** Starts an empty store that takes only this key. */
export async function startStore(ca, key) {
  await lab.apply(storeWithTls(ca, [key]));
  await lab.kubectl("delete pods --all -n store");
  await lab.kubectl("rollout status deployment/s3 -n store --timeout=90s");
  const create = `curl --silent --fail -XPUT --aws-sigv4 aws:amz:us-east-1:s3 --user ${key}:${key}${key} http://127.0.0.1:8333/runs`;
  await eventually(
    "the bucket",
    async () => (await lab.tryKubectl(`exec -n store deployment/s3 -- ${create}`)).status === 0,
  );
}

export const installed = startingPoint(async () => {
  await lab.from();
  const ca = privateCa("idp/tls", "idp.idp.svc", "mysql.db.svc", "s3.store.svc");
  await lab.apply([...provider(ca), ...mysqlWithTls(ca, database.password)]);
  await startStore(ca, "FIRST");
  await lab.kubectl("rollout status deployment/mysql -n db --timeout=90s");
  await step("the platform is installed", () => lab.up(stackWith(ca, "FIRST")));
  const [restarts, uninjectedPods] = await Promise.all([lab.restarts(), lab.uninjectedPods()]);
  return { ca, faults: { failedWrites: lab.failedWrites(), restarts, uninjectedPods } };
});
