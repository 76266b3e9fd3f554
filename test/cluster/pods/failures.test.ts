import { expect, test } from "vitest";
import { labIn, startingPoint } from "../../rig/world";
import { batchJob } from "../../support/jobs";
import { deployment } from "../../support/objects";
import { only } from "../../support/upstream";

const lab = labIn("pods");

const stackOf = (container = {}, ...more: object[]) => {
  const containers = [{ name: "main", image: "example.com/main:1", ...container }];
  return { components: only({}), overlays: { own: { objects: [deployment("default/app", { containers }), ...more] } } };
};
const running = startingPoint(async () => {
  await lab.from();
  await lab.up(stackOf());
});

test("a bad image name stops the run without waiting for its timeout, and the next run resumes", async () => {
  await lab.from(running);
  const { status, output } = await lab.tryUp(stackOf({ image: "Not/An/Image" }));
  expect(output).toMatch(/cannot become ready[^]*InvalidImageName[^]*Correct the image/);
  expect(status).not.toBe(0);
  await lab.up(stackOf());
});

test("a crash shows itself during the wait, and then the last log lines", async () => {
  await lab.from(running);
  const crashing = {
    image: "busybox",
    command: ["sh", "-c", "echo $((6 * 7)) is no flag; exit 2"],
    // Without a probe, the container would be Ready for the moment that it runs.
    readinessProbe: { tcpSocket: { port: 8080 } },
  };
  const { status, output } = await lab.tryUp({ ...stackOf(crashing), timeoutSeconds: 15 });
  expect(output).toMatch(/exited with 2[^]*Last log lines of main:\s+42 is no flag/);
  expect(status).not.toBe(0);
  const [whileWaiting] = output.split("Diagnostics:");
  expect(whileWaiting).toMatch(/Waiting for Deployment\/\S+ since [\d:]+ UTC: .*main: .*exited with 2/);
  expect(whileWaiting).toContain("0 of 1 workloads are ready");
});

test("a Job that fails and deletes itself fails the run, and one that succeeds does not", async () => {
  await lab.from(running);
  const withJob = (name, program) => {
    const job: any = batchJob(name);
    Object.assign(job.spec, { ttlSecondsAfterFinished: 0, backoffLimit: 0 });
    Object.assign(job.spec.template.spec.containers[0], { image: "busybox", command: [program] });
    return stackOf({}, job);
  };
  const { status, output } = await lab.tryUp(withJob("fails", "false"));
  expect(output).toContain("BackoffLimitExceeded");
  expect(output).not.toMatch(/timed out|not ready within/i);
  expect(status).not.toBe(0);
  await lab.up(withJob("succeeds", "true"));
  await lab.up();
});
