// A stand-in for an OpenID provider that behaves as GitLab does: it names groups only at its UserInfo endpoint, and refuses
// `prompt=select_account`. It asks for no password. A user is in the group `ml` if `user` in the login's query is `member`.
//
//   node userinfo-provider.js HOST PORT
const { generateKeyPairSync, sign } = require("node:crypto");
const { createServer } = require("node:http");

const [host, port] = process.argv.slice(2);
const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const issuer = () => `http://${host}:${server.address().port}`;

function tokenOf(sub) {
  const iat = Math.floor(Date.now() / 1000);
  const claims = { iss: issuer(), aud: "kubeflow", sub, email: `${sub}@example.com`, iat, exp: iat + 3600 };
  const text = `${encode({ alg: "RS256", kid: "a" })}.${encode(claims)}`;
  return `${text}.${sign("sha256", Buffer.from(text), privateKey).toString("base64url")}`;
}

function answer(path, form, user) {
  if (path === "/keys") return { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "a", alg: "RS256" }] };
  if (path === "/userinfo") return { sub: user, groups: [user === "member" ? "ml" : "sales"] };
  const code = form.get("code");
  if (path === "/token") return { token_type: "Bearer", access_token: code, id_token: tokenOf(code), expires_in: 3600 };
  const endpoints = {
    authorization_endpoint: "auth",
    token_endpoint: "token",
    userinfo_endpoint: "userinfo",
    jwks_uri: "keys",
  };
  const urls = Object.entries(endpoints).map(([name, end]) => [name, `${issuer()}/${end}`]);
  return { issuer: issuer(), ...Object.fromEntries(urls), id_token_signing_alg_values_supported: ["RS256"] };
}

const server = createServer(async (request, response) => {
  const { pathname, searchParams: query } = new URL(request.url, issuer());
  if (pathname === "/auth") {
    const outcome =
      query.get("prompt") === "select_account" ? { error: "invalid_request" } : { code: query.get("user") };
    const location = `${query.get("redirect_uri")}?${new URLSearchParams({ ...outcome, state: query.get("state") })}`;
    return response.writeHead(302, { location }).end();
  }
  const form = new URLSearchParams(Buffer.concat(await request.toArray()).toString());
  const body = answer(pathname, form, request.headers.authorization?.split(" ")[1]);
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}).listen(Number(port), host, () => console.log(issuer()));
