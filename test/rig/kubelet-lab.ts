import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { suppliedFolder } from "../../stacks/local/supplied";
import { eventually } from "./lab";
import { WorldLab } from "./world-lab";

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
    const tasks = `ctr -a '${this.sandbox}/containerd.sock' -n k8s.io tasks`;
    const kill = `${tasks} ls | awk '$3 == "RUNNING" { print $2 }' | tee /dev/stderr | xargs -r kill -KILL`;
    // Those are the numbers that the processes have in the sandbox.
    const inSandbox = ["sh", "-c", 'exec nsenter -p -t "$(cat "$0")" sh -c "$1"', join(this.sandbox, "init.pid"), kill];
    await eventually(
      "the containers to end",
      async () => !(await this.inside(inSandbox, { cwd: this.kept })).stderr.trim(),
    );
    // A controller that was still running may have written again.
    await this.etcd("restore", "empty");
    const volumes = join(this.sandbox, "volumes");
    for (const folder of [join(this.sandbox, "net.d"), ...readdirSync(volumes).map((name) => join(volumes, name))])
      for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
    // Istio's plugin has chained itself to the network's own, and would keep every pod from starting.
    cpSync(join(this.kept, "net.d"), join(this.sandbox, "net.d"), { recursive: true });
  }
}
