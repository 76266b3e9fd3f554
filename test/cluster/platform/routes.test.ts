import { beforeAll, expect, test } from "vitest";
import { onPlatform, sessionOf } from "./platform";

beforeAll(onPlatform);

test("only `admins` list every profile, and a viewer reads their team's events", async () => {
  const statuses = async (path) => {
    const users = ["admin", "viewer", "other", "guest"];
    const sessions = await Promise.all(users.map((user) => sessionOf(user)));
    return Promise.all(sessions.map(async (send) => (await send(path)).status));
  };
  expect(await statuses("/api/workgroup/get-all-namespaces")).toEqual([200, 403, 403, 403]);
  expect(await statuses("/api/activities/kubeflow-user-example-com")).toEqual([200, 200, 403, 403]);
});

test("no spelling of a path, and no header, leads from a listed route to a closed one", async () => {
  const send = await sessionOf("other");
  const statusOf = async (path, ...args) => (await send(path, "--path-as-is", ...args)).status;
  const pvcs = "/volumes/api/namespaces/team-b/pvcs";
  expect(await statusOf(pvcs)).toBe(200);
  expect(await statusOf("/volumes/api/namespaces/team-b%2Fpvcs%2Fa/pvcs")).toBe(400);
  expect(await statusOf("/volumes/static/%2e%2e/healthz/liveness")).toBe(403);
  expect(await statusOf("/volumes/API/namespaces/team-b/pvcs")).toBe(403);
  expect(await statusOf(pvcs, "--header", "X-HTTP-Method-Override: DELETE")).toBe(403);
  expect(await statusOf("/model-registry/api/v1/user")).toBe(200);
  expect(await statusOf("/model-registry/api/v1/model_catalog/sources")).toBe(403);
});
