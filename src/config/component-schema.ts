import { z } from "zod";
import { address, checkAddress } from "./address";
import { amounts, secretText, toleration } from "./common-schema";
import * as field from "./fields";
import { JOBSET_VERSIONS, KUEUE_VERSIONS, TRAINER_VERSIONS } from "./versions";

const { choose, distinctList, excludes, label, leaf, object, quantity } = field;

const none = object({});
const existing = object({ namespace: label.optional() }).optional();
const placement = { namespace: label.optional(), createNamespace: z.boolean().optional() };
const image = leaf(field.image).optional();
const notBesideExisting = excludes(
  "existing",
  "namespace",
  "createNamespace",
  "image",
  "crds",
  "cniBinDir",
  "cniConfDir",
);
const nodePath = leaf(field.text(/^\/[\w./-]*$/, "an absolute path")).optional();

const gateway = object({
  name: field.dnsName.optional(),
  namespace: label.optional(),
  existing: choose((value) => (typeof value === "object" ? none : z.boolean())).optional(),
  ingress: object({
    namespace: label.optional(),
    service: label.optional(),
    serviceAccount: field.dnsName.optional(),
    selector: z
      .record(field.labelKey, field.labelValue)
      .refine((labels) => Object.keys(labels).length > 0, { error: "must have a label." })
      .optional(),
  }).optional(),
  hostname: leaf(address).optional(),
  port: field.port.optional(),
  serviceType: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]).optional(),
  annotations: z.record(field.labelKey, leaf(field.anyText)).optional(),
  tls: object({
    secretName: leaf(field.dnsName).optional(),
    issuer: object({
      name: leaf(field.dnsName),
      kind: z.enum(["ClusterIssuer", "Issuer"]).default("ClusterIssuer"),
    }).optional(),
    certificate: leaf(field.text(/^\s*-----BEGIN CERTIFICATE-----/, "a PEM certificate")).optional(),
    privateKey: leaf(field.text(/^\s*-----BEGIN /, "a PEM key")).optional(),
    external: z.boolean().optional(),
  })
    .superRefine(field.exactlyOne("secretName", "issuer", "certificate", "external"))
    .refine((tls) => !tls.certificate === !tls.privateKey, { error: "give `certificate` and `privateKey` together." })
    .optional(),
}).superRefine(checkAddress);

const oidc = {
  issuer: leaf(field.url),
  clientId: leaf(field.word),
  clientSecret: secretText,
  scopes: z.array(field.word).default(["openid", "profile", "email"]),
};

/** bcrypt ignores everything after 72 bytes, and Dex refuses such a password. */
const password = field.anyText.refine((text) => text !== "" && Buffer.byteLength(text) <= 72, {
  error: "must be 1 to 72 bytes long.",
});

const trainerVersion = field.version(TRAINER_VERSIONS).optional();
const runtimeWord = z.enum(["all", "none"], { error: 'must be "all", "none", or a list of runtimes.' });
const runtimeList = z.array(choose((value) => (typeof value === "string" ? z.string() : field.data)));
const runtimes = choose((value) => (Array.isArray(value) ? runtimeList : runtimeWord)).optional();

const database = object({
  host: leaf(field.dnsName),
  port: leaf(field.port).default("3306"),
  username: leaf(field.anyText),
  password: secretText,
}).optional();

const objectStore = object({
  host: leaf(field.dnsName),
  port: leaf(field.port).optional(),
  secure: z.boolean().default(true),
  region: leaf(label).default("us-east-1"),
  bucket: leaf(field.dnsName),
  accessKey: secretText,
  secretKey: secretText,
}).optional();

const profile = object({
  name: label,
  owner: leaf(field.email),
  contributors: distinctList(
    object({ email: field.email, role: z.enum(["edit", "view"]).default("edit") }),
    (each) => each.email,
  ).default([]),
  quota: amounts.optional(),
  clusterQueue: field.dnsName.optional(),
  pipelinesToken: z.boolean().optional(),
});

const quota = object({ cpu: quantity, memory: quantity, gpu: quantity.optional(), other: amounts.optional() });
const quotas = z
  .record(field.dnsName, quota)
  .refine((byFlavor) => Object.keys(byFlavor).length > 0, { error: "must give quota in a flavor." });
const byName = ({ name }: { name: string }): string => name;

const kueue = object({
  ...placement,
  version: field.version(KUEUE_VERSIONS).optional(),
  image,
  integrations: distinctList(
    object({ name: field.word.optional(), framework: field.word, crds: z.array(field.dnsName).min(1) }),
    (each) => each.name ?? each.framework,
  ).default([]),
  defaultQueue: quota.optional(),
  flavors: distinctList(
    object({
      name: field.dnsName,
      nodeLabels: z.record(field.labelKey, leaf(field.labelValue)).optional(),
      tolerations: z.array(toleration).optional(),
    }),
    byName,
  ).default([]),
  cohorts: distinctList(
    object({ name: field.dnsName, parent: field.dnsName.optional(), quotas: quotas.optional() }),
    byName,
  ).default([]),
  clusterQueues: distinctList(
    object({
      name: field.dnsName,
      quotas,
      cohort: field.dnsName.optional(),
      namespaces: z.array(label).min(1).optional(),
    }),
    byName,
  ).default([]),
  localQueues: distinctList(
    object({ name: field.dnsName, namespace: label, clusterQueue: field.dnsName }),
    (each) => `${each.namespace}/${each.name}`,
  ).default([]),
});

const operator = object({ ...placement, existing }).superRefine(notBesideExisting);

export const COMPONENT_SCHEMAS = {
  namespaces: object({
    names: z.array(label).default(["kubeflow", "kubeflow-system"]),
    mesh: z.boolean().default(false),
  }),
  certManager: object({ existing }),
  istio: object({
    existing: object({ namespace: label.optional(), trustDomain: leaf(field.dnsName).optional() }).optional(),
    scopeGatewayToNamespace: z.boolean().optional(),
    cniBinDir: nodePath,
    cniConfDir: nodePath,
  }).superRefine(notBesideExisting),
  gateway,
  dex: object({
    users: distinctList(object({ email: field.email, password: leaf(password).optional() }), (each) =>
      each.email.toLowerCase(),
    ).optional(),
    connectors: distinctList(object({ id: label, name: field.anyText.optional(), ...oidc }), (each) => each.id).default(
      [],
    ),
  }).refine(({ users, connectors }) => users?.length !== 0 || connectors.length > 0, {
    path: ["users"],
    error: "is empty and there are no connectors, so nobody could log in.",
  }),
  oauth2Proxy: object({
    oidc: object(oidc).optional(),
    emailDomains: z
      .array(field.text(/^(\*|\.?[a-z0-9.-]+)$/, "a domain, or *"))
      .min(1)
      .optional(),
    serviceAccountTokens: object({ issuer: leaf(field.url), jwksUri: leaf(field.url).optional() }).optional(),
  }),
  jobset: object({ ...placement, version: field.version(JOBSET_VERSIONS).optional(), image, existing }).superRefine(
    notBesideExisting,
  ),
  trainer: object({
    ...placement,
    version: trainerVersion,
    image,
    runtimes,
    crds: z.boolean().optional(),
    existing,
  }).superRefine(notBesideExisting),
  kuberay: operator,
  trainingOperator: operator,
  sparkOperator: none,
  knative: none,
  kserve: none,
  pipelines: object({ database, databaseSize: quantity.optional(), objectStore, objectStoreSize: quantity.optional() })
    .superRefine(excludes("database", "databaseSize"))
    .superRefine(excludes("objectStore", "objectStoreSize")),
  katib: object({ database, databaseSize: quantity.optional() }).superRefine(excludes("database", "databaseSize")),
  notebooks: object({
    jupyterImages: z.array(leaf(field.image)).min(1).optional(),
    culling: object({
      idleMinutes: z.int().min(1).default(1440),
      checkPeriodMinutes: z.int().min(1).default(1),
    }).optional(),
  }),
  tensorboards: none,
  volumes: none,
  kueue,
  profiles: object({ profiles: distinctList(profile, byName).optional() }),
  dashboard: none,
  modelRegistry: object({ namespace: label.optional(), databaseSize: quantity.optional() }),
};

export const TRAINER_PART_SCHEMAS = {
  crds: object({ version: trainerVersion }),
  manager: object({ ...placement, version: trainerVersion, image }),
  runtimes: object({ version: trainerVersion, runtimes }),
};

export const overlaySchema = object({
  path: field.anyText.optional(),
  yaml: z.string().optional(),
  objects: z.array(field.data).optional(),
  namespace: label.default("default"),
}).superRefine(field.exactlyOne("path", "yaml", "objects"));

export type ComponentKey = keyof typeof COMPONENT_SCHEMAS;
export type Settings<Key extends ComponentKey> = z.output<(typeof COMPONENT_SCHEMAS)[Key]>;
export type OverlaySource = z.output<typeof overlaySchema>;

/** The checked settings of each component that is on. */
export type Site = { [Key in ComponentKey]?: Settings<Key> };

/** In an order in which each comes after its prerequisites. */
export const COMPONENT_KEYS = Object.keys(COMPONENT_SCHEMAS) as ComponentKey[];
