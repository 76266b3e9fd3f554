import { once } from "node:events";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/cluster/connection";
import { loadKubeconfig } from "../../src/cluster/kubeconfig";
import { proxyFor } from "../../src/cluster/proxy";
import { folderOf } from "../support/run";

afterEach(() => vi.unstubAllEnvs());

const configOf = (name, { server = `https://${name}.test`, user = { token: name } as object, ...rest } = {}) => ({
  "current-context": name,
  clusters: [{ name, cluster: { server } }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name } }],
  ...rest,
});

function useFiles(list, files) {
  const folder = folderOf(files);
  vi.stubEnv(
    "KUBECONFIG",
    list
      .split(":")
      .map((name) => name && join(folder, name))
      .join(delimiter),
  );
  return folder;
}

describe("KUBECONFIG is read as kubectl reads it", () => {
  const files = {
    a: configOf("a"),
    b: configOf("b"),
    rival: configOf("a", { server: "https://rival.test" }),
    unset: configOf("c", { "current-context": "" } as any),
    choice: { "current-context": "b" },
    half: { clusters: [{ name: "unused", cluster: {} }], contexts: [{ name: "unused", context: {} }] },
    empty: "",
  };
  test.each([
    ["a:b", "a"],
    ["b:a", "b"],
    ["a:a", "a"],
    ["a:rival", "a"],
    ["missing::b:", "b"],
    ["empty:half:b", "b"],
    ["unset:b", "b"],
    ["choice:a:b", "b"],
  ])("%s gives %s", async (list, name) => {
    useFiles(list, files);
    const config = await loadKubeconfig({});
    expect(config.getCurrentCluster()!.server).toBe(`https://${name}.test`);
    expect(config.getCurrentUser()!.token).toEqual(name);
  });

  test("a context and a cluster that are given win", async () => {
    useFiles("a:b", files);
    expect((await connect({ context: "b" })).server).toBe("https://b.test");
    expect((await connect({ cluster: "b" })).server).toBe("https://b.test");
  });

  test("files that are all missing give no cluster, and not the one in the home folder", async () => {
    useFiles("missing", files);
    vi.stubEnv("HOME", folderOf({ ".kube/config": files.a }));
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
    await expect(connect({})).rejects.toThrow("It names no cluster");
  });

  test("a token file is found beside the file that names it", async () => {
    const server = createServer((request, response) => response.end(request.headers.authorization)).listen(
      0,
      "127.0.0.1",
    );
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const address = `http://127.0.0.1:${(server.address() as any).port}`;
    useFiles("empty:deep/a", {
      empty: "",
      "deep/a": configOf("a", { server: address, user: { tokenFile: "token" } }),
      "deep/token": "abc\n",
    });
    expect((await (await connect({})).send("/")).body).toBe("Bearer abc");
  });
});

describe("proxies are chosen by Go's rules", () => {
  test.each([
    ["https://api.example.com", "", true],
    ["http://api.example.com", "", false],
    ["https://localhost:6443", "", false],
    ["https://127.0.0.2:6443", "", false],
    ["https://[::1]:6443", "", false],
    ["https://api.example.com", "*", false],
    ["https://api.example.com", "other.test, Example.com", false],
    ["https://example.com", "example.com", false],
    ["https://example.com", ".example.com", true],
    ["https://api.example.com", "*.example.com", false],
    ["https://badexample.com", "example.com", true],
    ["https://example.com:6443", "example.com:443", true],
    ["https://example.com", "example.com:443", false],
    ["https://192.0.2.7:6443", "192.0.2.0/24", false],
    ["https://192.0.2.7:6443", "192.0.2.7:6443", false],
    ["https://192.0.3.7:6443", "192.0.2.0/24,192.0.3.7/99", true],
  ])("%s with no_proxy %j goes through one: %s", (url, exempt, isProxied) =>
    expect(proxyFor(url, { HTTPS_PROXY: "proxy.test:3128", no_proxy: exempt })).toBe(
      isProxied ? "http://proxy.test:3128" : undefined,
    ),
  );

  test("the API client asks HTTPS_PROXY for its cluster", async () => {
    const asked: string[] = [];
    const proxy = createServer().listen(0, "127.0.0.1");
    proxy.on("connect", ({ url }, socket) => (asked.push(url!), socket.end("HTTP/1.1 403 Forbidden\r\n\r\n")));
    onTestFinished(() => void proxy.close());
    await once(proxy, "listening");
    for (const name of ["NO_PROXY", "no_proxy"]) vi.stubEnv(name, "");
    vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${(proxy.address() as any).port}`);
    const connection = await connect({ kubeconfig: JSON.stringify(configOf("a")) });
    await expect(connection.send("/version")).rejects.toThrow("403");
    expect(asked).toEqual(["a.test:443"]);
  });
});
