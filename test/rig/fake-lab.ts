import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ALL_WRITES, endOf } from "./audit";
import { nodeNamed } from "./fake/nodes";
import { eventually } from "./lab";
import { BUILT } from "./programs";
import { WorldLab } from "./world-lab";

/** A real control plane with fake nodes. All that it holds is in etcd, so each test gets its starting point back whole. */
export class FakeLab extends WorldLab {
  private saved = 0;

  /** Adds Ready nodes with these labels, and gives their names. */
  async addNodes(count, labels = {}) {
    const first = (await this.list("nodes")).length;
    const nodes = Array.from({ length: count }, (_, at) => nodeNamed(`node-${first + at}`, labels));
    await this.apply(nodes);
    await this.untilNodesTakePods();
    return nodes.map(({ metadata }) => metadata.name);
  }

  /** Until the next `from`, each webhook answers only this long after its pod is Ready. */
  delayWebhooks(seconds) {
    writeFileSync(join(this.sandbox, "webhook-delay"), String(seconds));
  }

  protected override async startWorld() {
    const { programs = [] } = this.world;
    const certManager = programs.includes("cert-manager") ? [join(BUILT, "cert-manager")] : [];
    const words = [process.execPath, join(__dirname, "fake/main.js"), this.sandbox, ...certManager];
    // The API server takes a third of a world's time, and much of that goes on collecting garbage.
    const memory = { GOGC: "400", GOMEMLIMIT: "2500MiB" };
    await this.startCluster(programs, { env: { NODES: `exec '${words.join("' '")}'`, ...memory } });
    await this.untilNodesTakePods();
    await this.etcd("save", "empty");
  }

  protected override async emptyCluster(name = "empty") {
    this.delayWebhooks(0);
    await this.etcd("restore", name);
    // kubectl would go on showing the kinds that have gone.
    rmSync(join(this.sandbox, "kubectl"), { recursive: true, force: true });
  }

  protected override async arriveAt(point, value) {
    const name = `point-${this.saved++}`;
    const files = join(this.kept, `${name}-files`);
    await this.etcd("save", name);
    rmSync(files, { recursive: true, force: true });
    mkdirSync(files);
    execFileSync("cp", ["-a", ...this.testsFiles(), files], { cwd: this.folder });
    this.reached.set(point, { name, files, value, env: { ...this.env }, earlier: this.writes(ALL_WRITES) });
  }

  protected override async returnTo(point) {
    const { name, files, value, env, earlier }: any = this.reached.get(point);
    await this.emptyCluster(name);
    await eventually("the webhooks", async () => {
      const live = (await this.kubectl("get pods,services --all-namespaces -o name")).trim().split("\n");
      return Number(readFileSync(join(this.sandbox, "seen"), "utf8")) === live.length;
    });
    this.clearFiles();
    execFileSync("cp", ["-aT", files, this.folder]);
    this.env = { ...env };
    this.counted = { earlier, offset: endOf(this.auditLog) };
    return value;
  }
}
