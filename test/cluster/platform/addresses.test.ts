import { generateKeyPairSync, sign } from "node:crypto";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { refuseOddAddresses } from "../../../src/components/oauth2-proxy/addresses";
import { curlIn, FORWARDED } from "../../support/curl";
import { eventually } from "../../rig/lab";
import { object } from "../../support/objects";
import { lab, onPlatform } from "./platform";

const ISSUER = "https://addresses.example";
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

function tokenOf(email) {
  const parts = [{ alg: "RS256" }, { iss: ISSUER, sub: "someone", email }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

beforeAll(onPlatform);

// The platform's own Dex has no such address to sign, so the gateway is given a second issuer.
test("the gateway refuses a token whose address has an admitted ending and not exactly one @", async () => {
  const jwks = JSON.stringify({ keys: [publicKey.export({ format: "jwk" })] });
  const issuer = object("security.istio.io/v1", "RequestAuthentication", "istio-system/addresses", {
    spec: {
      selector: { matchLabels: { app: "istio-ingressgateway" } },
      jwtRules: [{ issuer: ISSUER, jwks, outputClaimToHeaders: [{ claim: "email", header: "x-address" }] }],
    },
  });
  const filter = refuseOddAddresses(issuer, "email", ["@example.com", ".sub.example"]);
  onTestFinished(() =>
    lab.kubectl(
      `delete -n istio-system --ignore-not-found requestauthentication/addresses envoyfilter/${filter.metadata.name}`,
    ),
  );
  const { send } = await curlIn(lab);
  const statusOf = async (email) =>
    (await send(`${FORWARDED}/`, "--header", `Authorization: Bearer ${tokenOf(email)}`)).status;
  const odd = ["a@other.example@example.com", "a@other.example@b.sub.example", "b.sub.example"];

  await lab.apply([issuer]);
  await eventually("an odd address to pass with no filter", async () => (await statusOf(odd[0])) === 200, 60);
  await lab.apply([filter]);
  await eventually("the filter", async () => (await statusOf(odd[0])) === 403, 60);
  for (const email of odd) expect(await statusOf(email), email).toBe(403);
  for (const email of ["a@example.com", "a@b.sub.example"]) expect(await statusOf(email), email).toBe(200);
});
