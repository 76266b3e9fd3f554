// Its name puts it before the teams' install, which it would otherwise have to remove.
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../../stacks/local/shell";
import { core, object } from "../../support/objects";
import { lab } from "./teams";

const PASSWORD = "p@ss/w0rd&x";
const WITHOUT_REDACTOR = `require(${JSON.stringify(join(ROOT, "dist/redaction"))}).Redactor.prototype.text = (text) => text;`;

const client = {
  name: "main",
  image: "busybox",
  command: ["sh", "-c", `echo "cannot use $DB" | sed 's|@|%40|; s|/|%2F|; s|&|%26|'; exit 1`],
  env: [{ name: "DB", valueFrom: { secretKeyRef: { name: "database", key: "login" } } }],
};

async function outputOfFailure(name, preamble = "") {
  const spec = { backoffLimit: 0, template: { spec: { restartPolicy: "Never", containers: [client] } } };
  const objects = [object("batch/v1", "Job", `default/${name}`, { spec })];
  lab.useProgram(`${preamble} new kf.Overlay("own", ${JSON.stringify({ objects })});`);
  const { status, output } = await lab.tryUp();
  expect(status, output).not.toBe(0);
  return output;
}

test("a failed run quotes a log that has a URL-encoded password, and shows it only without the redactor", async () => {
  await lab.from();
  await lab.apply(core("Secret", "default/database", { stringData: { login: PASSWORD } }));
  const output = await outputOfFailure("guarded");
  expect(output).toContain("cannot use [secret]");
  expect(output).not.toContain("w0rd");
  expect(await outputOfFailure("unguarded", WITHOUT_REDACTOR)).toContain(`cannot use ${encodeURIComponent(PASSWORD)}`);
});
