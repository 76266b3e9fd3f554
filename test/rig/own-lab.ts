import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";
import { run, succeed } from "../support/run";
import { WorldLab } from "./world-lab";

/** A lab whose cluster and stack are those of `npm start`. */
export class OwnLab extends WorldLab {
  /** Runs a script of the package. If it printed a command for `verify`, that is in the result. */
  async npm(...args) {
    const env = {
      KUBEFLOW_LOCAL: this.folder,
      // The sandbox is what a test can look into, so Docker is hidden from the launcher.
      DOCKER_HOST: `unix://${this.folder}/none`,
      ...(!this.world.supplied && { KUBEFLOW_SANDBOX_PROGRAMS: "" }),
    };
    const result = await succeed(run(["npm", ...args], { cwd: ROOT, env }));
    return { ...result, verify: /Run some jobs: +(.+)/.exec(result.stdout)?.[1] };
  }

  /** Runs Pulumi through the script that `npm start` leaves, which knows the stack's passphrase. */
  override pulumi(...args) {
    const home = join(this.folder, "pulumi");
    const [file, stack] = readdirSync(home).flatMap((name) => /^Pulumi\.(.+)\.yaml$/.exec(name) ?? []);
    const flags = ["--non-interactive", "--stack", stack, "--config-file", join(home, file)];
    const env = { ...this.env, PULUMI_CONFIG_PASSPHRASE: undefined };
    return run([join(home, "run"), "pulumi", ...args, ...flags], { env });
  }
}
