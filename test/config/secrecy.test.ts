import { expect, test } from "vitest";
import { kubeflowSchema } from "../../src/components/kubeflow/settings";
import { check } from "../../src/config/check";

const [VALUE, PEM] = ["0123456789abcdef0123456789abcdef", "-----BEGIN 0123456789abcdef"];
const oidc = { issuer: "https://login.example.com", clientId: "a", clientSecret: VALUE };
const database = { host: "db.example.com", username: "a", password: VALUE };
const ldap = { id: "b", type: "ldap", config: { host: "ldap", bindPW: VALUE, deep: [{ apiToken: VALUE }] } };

function secretsIn(args) {
  const { settings, bindings } = check(kubeflowSchema, args, "test");
  return { text: JSON.stringify(settings), names: [...bindings].flatMap(([name, { secret }]) => (secret ? name : [])) };
}

test.each([
  [1, { kubeconfig: VALUE }],
  [1, { images: { pullSecrets: [{ name: "a", dockerConfigJson: `{"auths": {"a": {"auth": "${VALUE}"}}}` }] } }],
  [
    1,
    { gateway: { hostname: "ml.example.com", tls: { certificate: "-----BEGIN CERTIFICATE-----", privateKey: PEM } } },
  ],
  [2, { components: { dex: { clientSecret: VALUE, users: [{ email: "a@example.com", password: VALUE }] } } }],
  [3, { components: { dex: { connectors: [{ id: "a", ...oidc }, ldap] } } }],
  [2, { components: { oauth2Proxy: { cookieSecret: VALUE, oidc } } }],
  [2, { components: { katib: { database }, modelRegistry: { databasePassword: VALUE } } }],
  [2, { components: { katib: { databasePassword: VALUE }, pipelines: { database } } }],
  [
    3,
    {
      components: { pipelines: { databasePassword: VALUE, objectStoreAccessKey: VALUE, objectStoreSecretKey: VALUE } },
    },
  ],
  [
    2,
    {
      components: {
        pipelines: { objectStore: { host: "s3.example.com", bucket: "abc", accessKey: VALUE, secretKey: VALUE } },
      },
    },
  ],
])("the %i secrets of row %$ are hidden, though they are given as plain text", (count, args) => {
  const { text, names } = secretsIn(args);
  expect(names).toHaveLength(count);
  expect(text).not.toContain("0123456789abcdef");
});

test.each([
  { scheduling: { nodeSelector: { password: "a" } } },
  { components: { dex: { clientSecret: { existingSecret: { name: "password", key: "password" } } } } },
])("a key's name alone makes nothing secret: %j", (args) => expect(secretsIn(args).names).toEqual([]));
