import { chmodSync, chownSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { suppliedFolder } from "../../stacks/local/supplied";
import { run, succeed } from "../support/run";
import { eventually } from "./lab";
import { WorldLab } from "./world-lab";

function clear(folder) {
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
}

/** A sandbox whose pods run programs. What they hold in memory and on disk cannot be put back, so it is only ever emptied. */
export class KubeletLab extends WorldLab {
  protected override async startWorld() {
    const { programs = [], supplied, clusterDomain } = this.world;
    await this.startCluster(programs, { clusterDomain, supplied: supplied && suppliedFolder() });
    await this.untilNodesTakePods();
    await this.etcd("save", "empty");
    cpSync(join(this.sandbox, "net.d"), join(this.kept, "net.d"), { recursive: true });
  }

  protected override async emptyCluster() {
    await this.etcd("restore", "empty");
    // The kubelet would give each container its grace period.
    await eventually("the containers to end", async () => (await this.killContainers()) === 0);
    // A controller that was still running may have written again.
    await this.etcd("restore", "empty");
    for (const name of readdirSync(join(this.sandbox, "volumes"))) {
      const volume = join(this.sandbox, "volumes", name);
      clear(volume);
      // The kubelet has given it to the last pod's `fsGroup`.
      chownSync(volume, 0, 0);
      chmodSync(volume, 0o755);
    }
    // Istio's plugin has chained itself to the network's own, and would keep every pod from starting.
    clear(join(this.sandbox, "net.d"));
    cpSync(join(this.kept, "net.d"), join(this.sandbox, "net.d"), { recursive: true });
    // kubectl would go on showing the kinds that have gone.
    rmSync(join(this.sandbox, "kubectl"), { recursive: true, force: true });
  }

  /** Gives how many it found. */
  private async killContainers() {
    const socket = join(this.sandbox, "containerd.sock");
    const { stdout } = await succeed(run(["ctr", "-a", socket, "-n", "k8s.io", "tasks", "ls"]));
    const pids = [...stdout.matchAll(/ ([1-9]\d*) +(?:RUNNING|CREATED)/g)].map(([, pid]) => pid);
    // Those are the numbers that the processes have in the sandbox. One may have ended since, so `kill` may fail.
    const init = readFileSync(join(this.sandbox, "init.pid"), "utf8").trim();
    if (pids.length > 0) await run(["nsenter", "-p", "-t", init, "kill", "-KILL", ...pids]);
    return pids.length;
  }
}
