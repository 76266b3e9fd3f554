import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readEmbeddedYaml } from "../../src/manifest";
import { fakeApi, startNode } from "../support/node-program";
import { mentions, platform } from "../support/platform";
import { freePort } from "../support/run";
import { HAS_UPSTREAM, only } from "../support/upstream";

const pod = (namespace, hostNetwork = false) => ({
  metadata: { namespace },
  spec: { hostNetwork },
  status: { phase: "Running" },
});
const CALLERS = {
  "the API server": [],
  "a profile's pod": [pod("team")],
  "a pod that has not reported its address": [],
  "a cloud's agent": [pod("kube-system")],
  "a node": [pod("kube-system", true), pod("team", true)],
  "a caller that cannot be looked up": undefined,
};
const addressOf = (caller) => `127.0.0.${Object.keys(CALLERS).indexOf(caller) + 2}`;

describe.skipIf(!HAS_UPSTREAM)("the gate of a webhook", () => {
  let api, webhook, child, port, built;
  const send = (caller, data) => {
    const socket = connect({ host: "127.0.0.1", port, localAddress: addressOf(caller) });
    socket.write(data);
    return text(socket).catch(() => "");
  };
  beforeAll(async () => {
    built = platform();
    const gate = built.pod("kubeflow/admission-webhook-deployment").containers[1];
    const settings = JSON.parse(gate.env.find(({ name }) => name === "SETTINGS").value);
    api = await fakeApi(async ({ path, query }) => {
      if (path.startsWith(settings.proxy))
        return { sent: await send("the API server", `GET ${path.slice(settings.proxy.length)} HTTP/1.1\r\n\r\n`) };
      if (!path.endsWith("/pods"))
        return { metadata: { labels: path.endsWith("/team") ? settings.profileLabels : {} } };
      const items = Object.entries(CALLERS).find(([each]) => query.get("fieldSelector").endsWith(addressOf(each)))![1];
      return items ? { items } : 500;
    });
    webhook = createServer((socket) => socket.once("data", (data) => socket.end(`answer to ${data}`)));
    await once(webhook.listen(0, "127.0.0.1"), "listening");
    port = await freePort();
    const SETTINGS = JSON.stringify({ ...settings, port, behind: webhook.address().port });
    const files = built.get("ConfigMap/kubeflow/admission-webhook-deployment-gate").data;
    child = await startNode(files, ["gate.cjs"], { ...api.env, SETTINGS }, port);
  });
  afterAll(() => void (child?.kill("SIGKILL"), api?.close(), webhook?.close()));

  test.each([
    ["the API server", true],
    ["a cloud's agent", true],
    ["a node", true],
    ["a profile's pod", false],
    ["a pod that has not reported its address", false],
    ["a caller that cannot be looked up", false],
  ])("%s gets through: %s", async (caller, expected) =>
    expect(await send(caller, "review")).toBe(expected ? "answer to review" : ""),
  );

  test("a caller that guesses at the secret is not taken for the API server", async () => {
    const caller = "a pod that has not reported its address";
    await send(caller, `GET /${"0".repeat(36)} HTTP/1.1\r\n\r\n`);
    expect(await send(caller, "review")).toBe("");
  });

  test.each([
    ["admission-webhook-deployment", 4443, "--webhookPort=4444"],
    ["spark-operator-webhook", 9443, "--webhook-port=9444"],
    ["kserve-controller-manager", 9443, "--webhook-port=9444"],
    ["katib-controller", 8443, "webhookPort: 8444"],
  ])("%s has left port %s to its gate", (name, containerPort, setting) => {
    const { containers } = built.pod(`kubeflow/${name}`);
    expect(containers.at(-1)).toMatchObject({ name: "gate", ports: [{ containerPort }] });
    expect(containers[0].args + built.get("ConfigMap/kubeflow/katib-config").data["katib-config.yaml"]).toContain(
      setting,
    );
  });

  test.each(["2.1", "2.2", "2.3"])("Trainer %s and its JobSet answer only their gates", (version) => {
    const { objects, pod: podOf } = platform({
      components: only({ istio: true, gateway: true, profiles: true, jobset: true, trainer: { version } }),
    });
    for (const name of ["kubeflow-trainer", "jobset"]) {
      const { containers, volumes } = podOf(`kubeflow-system/${name}-controller-manager`);
      expect(containers.at(-1)).toMatchObject({ name: "gate", ports: [{ containerPort: 9443 }] });
      const mounted = volumes.find(({ configMap }) => configMap).configMap.name;
      const { data } = objects.find(({ kind, metadata }) => kind === "ConfigMap" && metadata.name === mounted);
      const { webhook: listensOn } = readEmbeddedYaml(data, "controller_manager_config.yaml");
      expect(listensOn).toEqual({ host: "127.0.0.1", port: 9444 });
    }
  });

  test.each(["trainer", "batch"])("the preset %s has no teams, and so no gate", (preset) =>
    expect(mentions(platform({ preset }).objects, /gate\.cjs|port: 9444/)).toEqual([]),
  );
});
