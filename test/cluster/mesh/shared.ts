// Installing a mesh takes over a minute, so the tests of logins and webhooks move one install between their stacks.
import { FIELD_MANAGER } from "../../../src/cluster/cluster";
import { labIn, startingPoint } from "../../rig/world";
import { privateCa } from "../../support/certificates";
import { PLATFORM, PROVIDER, provider } from "../../support/identity-provider";
import { core } from "../../support/objects";
import { existing } from "../../support/production";
import { only, RELEASE } from "../../support/upstream";

export const lab = labIn("mesh");

/** The cluster has the company's identity provider, and either no install or that of any `meshWith`. */
export const provided = startingPoint(async () => {
  await lab.from();
  const ca = privateCa("idp/tls", "idp.idp.svc");
  await lab.apply(provider(ca));
  return ca.pem;
});

/** Begins at that point. Every stack trusts the provider's CA, because a change of that setting would restart istiod. */
export async function meshWith(components, rest = {}) {
  const kserve = { runtimes: ["kserve-sklearnserver"] };
  return {
    ...RELEASE,
    crdDescriptions: false,
    trustedCa: await lab.from(provided),
    components: only({ certManager: true, istio: true, gateway: true, kserve, ...components }),
    ...rest,
  };
}

/** A stack whose login leads to the company's provider. */
export function loginWith(components, rest = {}) {
  const secret = core("Secret", `${components.dex ? "auth" : "oauth2-proxy"}/idp`, {
    stringData: { secret: "shared" },
  });
  return meshWith(components, {
    gateway: { hostname: PLATFORM, tls: { issuer: { name: "kubeflow-self-signing-issuer" } } },
    overlays: { secrets: { objects: [secret] } },
    ...rest,
  });
}

export const OIDC = { issuer: PROVIDER, clientId: "kubeflow", clientSecret: existing("idp", "secret") };

/** What Entra ID needs: it names a user by another claim than `email`, and verifies no address. */
export const LIKE_ENTRA = {
  ...OIDC,
  scopes: ["openid", "profile", "email", "groups"],
  userClaim: "preferred_username",
  trustUnverifiedEmail: true,
};

/** The same provider twice: by the library's own settings, and by Dex's. */
export const CONNECTORS = [
  { id: "corp", ...LIKE_ENTRA },
  {
    id: "by-type",
    type: "oidc",
    config: {
      ...{ issuer: PROVIDER, clientID: "kubeflow", clientSecret: OIDC.clientSecret, scopes: LIKE_ENTRA.scopes },
      ...{ insecureEnableGroups: true, insecureSkipEmailVerified: true, overrideClaimMapping: true },
      claimMapping: { email: "preferred_username" },
    },
  },
];

export const throughDex = (rest = {}, connectors = CONNECTORS) =>
  loginWith({ dex: { clientSecret: "chosen", connectors }, oauth2Proxy: { allowedGroups: ["ml"] } }, rest);

/** Lets `work` change or delete an installed object, and then puts it back as the library's own, so that no later run conflicts. */
export async function restoring(id, work) {
  const live = await lab.get(id);
  const { name, namespace, labels, annotations } = live.metadata;
  try {
    await work(live);
  } finally {
    await lab.kubectl(`apply --server-side --force-conflicts --field-manager=${FIELD_MANAGER} -f -`, {
      ...live,
      metadata: { name, namespace, labels, annotations },
      status: undefined,
    });
  }
}
