// The registry here is the tests' own, for the token protocol. `full/digests` uses a real one.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { dockerLogin, lockDigests } from "../support/pinning";
import { command, fileOf, folderOf, succeed } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const manifestOf = (image) => JSON.stringify({ schemaVersion: 2, annotations: { image } });
const digestOf = (image) => `sha256:${createHash("sha256").update(manifestOf(image)).digest("hex")}`;
const small = { components: only({ certManager: true }) };

describe.skipIf(!HAS_UPSTREAM)("lock --digests", () => {
  let server, host;
  beforeAll(async () => {
    server = createServer(async (request, response) => {
      const { url = "", headers } = request;
      if (url.startsWith("/token")) {
        const query = new URLSearchParams(url.split("?")[1] ?? (await text(request)));
        const isKnown =
          headers.authorization === `Basic ${btoa("ada:s3cret")}` || query.get("refresh_token") === "s3cret";
        return void response.writeHead(isKnown ? 200 : 401).end(JSON.stringify({ token: query.get("scope") }));
      }
      const [, name, tag] = /^\/v2\/(.*)\/manifests\/(.*)$/.exec(url)!;
      if (headers.authorization !== `Bearer repository:${name}:pull`)
        return void response
          .writeHead(401, { "www-authenticate": `Bearer realm="http://${host}/token",service="test"` })
          .end();
      if (name.startsWith("behind-proxy/")) return void response.end("<html>Sign in</html>");
      // A registry need not send the digest.
      response
        .writeHead(200, name.includes("webhook") ? {} : { "docker-content-digest": digestOf(name + tag) })
        .end(manifestOf(name + tag));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    host = `127.0.0.1:${server.address().port}`;
  });
  afterAll(() => void server?.close());

  test("pins every image that the platform pulls, wherever it is named", async () => {
    const { images, pinned, output } = await lockDigests(host, {}, dockerLogin(host, "s3cret"));
    expect(images, output).toMatchObject({
      [`${host}/library/mysql:8.4`]: digestOf("library/mysql8.4"),
      [`${host}/jetstack/cert-manager-webhook:v1.19.4`]: digestOf("jetstack/cert-manager-webhookv1.19.4"),
    });
    const { stdout } = await succeed(command(["render", "--json", "--config", fileOf(pinned)]));
    const { items } = JSON.parse(stdout);
    const containers = items
      .filter(({ kind }) => kind !== "ClusterServingRuntime")
      .flatMap(({ spec }) => spec?.template?.spec?.containers ?? spec?.containers ?? []);
    expect(containers.filter(({ image }) => !image.includes("@sha256:"))).toEqual([]);
    // Only `verify` runs Spark's image.
    const unused = Object.entries<string>(images).filter(([, digest]) => !stdout.includes(digest.slice(7)));
    expect(unused.map(([name]) => name)).toEqual([expect.stringContaining("/library/spark:")]);
    const listed = JSON.parse((await succeed(command(["images", "--json", "--config", fileOf(pinned)]))).stdout).images;
    expect(
      listed.filter(({ digest, keepsTag, components }) => !digest === !keepsTag || components.length === 0),
    ).toEqual([]);
  });

  test("takes the login from a helper, a refresh token or a pull secret", async () => {
    const helper = `#!/bin/sh\n[ "$(cat)" = ${host} ] && echo '{"Username": "ada", "Secret": "s3cret"}'\n`;
    const bin = folderOf({ "docker-credential-test": helper });
    chmodSync(join(bin, "docker-credential-test"), 0o755);
    const pullSecrets = [{ name: "login", dockerConfigJson: JSON.stringify(dockerLogin(host, "s3cret")) }];
    const results = [
      await lockDigests(host, small, { credHelpers: { [host]: "test" } }, { PATH: `${bin}:${process.env.PATH}` }),
      await lockDigests(host, small, { auths: { [`https://${host}/v2/`]: { identitytoken: "s3cret" } } }),
      await lockDigests(host, { ...small, images: { pullSecrets } }),
    ];
    expect(results.map(({ status, stderr }) => [status, stderr])).toEqual(Array(3).fill([0, ""]));
  });

  test("with a wrong login writes nothing, and says how to log in", async () => {
    const { images, stderr } = await lockDigests(host, small, dockerLogin(host, "wr0ng"));
    expect([images, stderr]).toEqual([undefined, expect.stringContaining(`docker login ${host}`)]);
    expect(stderr).not.toContain("wr0ng");
  });

  test("takes no sign-in page for a manifest", async () => {
    const settings = { ...small, images: { registry: `${host}/behind-proxy` } };
    const { status, images, stderr } = await lockDigests(host, settings, dockerLogin(host, "s3cret"));
    expect([status, images, stderr]).toEqual([1, undefined, expect.stringContaining("sign-in page")]);
  });

  test("an image that the lock lacks is refused, and so is a new lock that would drop the pins", async () => {
    const { pinned } = await lockDigests(host, small, dockerLogin(host, "s3cret"));
    const containers = [{ name: "extra", image: `${host}/extra:1` }];
    const patches = [{ target: { kind: "Deployment" }, patch: { spec: { template: { spec: { containers } } } } }];
    for (const more of [{ components: only({ certManager: true, jobset: true }) }, { patches }])
      expect((await command(["plan", "--config", fileOf({ ...pinned, ...more })])).stderr).toContain(
        "and has none for",
      );
    expect((await command(["lock", "26.03", "--out", pinned.lock])).stderr).toContain("Add --digests");
  });
});
