import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stopSandbox } from "../../stacks/local/clusters";
import { needPulumi } from "../../stacks/local/tools";
import { succeed } from "../support/run";
import { ALL_WRITES, endOf } from "./audit";
import { eventually, Lab } from "./lab";
import { type World, WORLDS } from "./worlds";

export type Point<Value> = () => Promise<Value>;

const hashOf = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

/**
 * A lab that tests take turns with. A starting point stays reached until the cluster is emptied. This class empties it by
 * stopping it, which is right where the tests start their own.
 */
export class WorldLab extends Lab {
  protected readonly world: World;
  /** The rig's own files, which outlast each test's. */
  protected readonly kept: string;
  protected reached = new Map<unknown, unknown>();
  /** A point that failed stays here, so that each of its tests fails at once. */
  private readonly underWay = new Map<unknown, Promise<any>>();
  private applied?: string;
  private isUntouched = false;
  private opening?: Promise<void>;

  constructor(name: string) {
    super(join(process.env.TEST_WORLDS!, name));
    this.world = WORLDS[name];
    this.kept = join(this.folder, "rig");
    mkdirSync(this.kept, { recursive: true });
  }

  /** Brings the lab to a starting point and gives its value or, with none, to an empty cluster and a new stack. */
  async from<Value>(point?: Point<Value>): Promise<Value> {
    await (this.opening ??= this.open());
    if (!point) return (await this.empty()) as Value;
    if (this.reached.has(point)) return this.returnTo(point);
    if (!this.underWay.has(point)) this.underWay.set(point, this.reach(point));
    return this.underWay.get(point);
  }

  /** For a test that leaves its starting point unusable. */
  spoil() {
    this.reached.clear();
    rmSync(this.record, { force: true });
  }

  /** Runs `up`, unless the last run applied just this. */
  async ensure(args) {
    this.configure(args);
    if (this.applied !== this.wanted()) await this.up();
  }

  override pulumi(...args) {
    const running = super.pulumi(...args);
    if (!["up", "destroy"].includes(args[0]) || !existsSync(join(this.project, "Pulumi.test.yaml"))) return running;
    const [wanted, since] = [this.wanted(), this.mark()];
    void running.then(({ status }) => {
      if (status === 0 && args[0] === "up") this.applied = wanted;
      else if (since.writes(ALL_WRITES).length > 0) this.applied = undefined;
      this.remember({});
    }, Boolean);
    return running;
  }

  private wanted() {
    const files = readdirSync(this.project, { withFileTypes: true }).filter((each) => each.isFile());
    return hashOf(files.map(({ name }) => readFileSync(join(this.project, name), "utf8")).join());
  }

  protected async startWorld(): Promise<void> {}

  protected async emptyCluster(): Promise<void> {
    stopSandbox(this.sandbox);
  }

  protected async returnTo(point) {
    return this.reached.get(point) as any;
  }

  protected async arriveAt(point, value) {
    this.reached.set(point, value);
    this.remember({ [hashOf(String(point))]: [value] });
  }

  protected untilNodesTakePods() {
    const isUsable = ({ spec }) => !spec.taints?.some(({ key }) => key.startsWith("node.kubernetes.io/"));
    return eventually("the nodes", async () => (await this.list("nodes")).every(isUsable));
  }

  protected etcd(verb, name) {
    return succeed(
      this.inside([process.execPath, join(__dirname, "etcd.js"), verb, join(this.kept, name)], { cwd: this.kept }),
    );
  }

  /** What a test may have put into the lab's folder. */
  protected testsFiles() {
    return readdirSync(this.folder).filter((name) => ![this.sandbox, this.kept].includes(join(this.folder, name)));
  }

  protected clearFiles() {
    for (const name of this.testsFiles()) rmSync(join(this.folder, name), { recursive: true, force: true });
    this.applied = undefined;
  }

  private async open() {
    await needPulumi();
    const { counted, applied } = this.recorded();
    // With KUBEFLOW_KEEP_WORLDS, an earlier process may have left the cluster running.
    if (existsSync(join(this.sandbox, "init.pid")))
      return void Object.assign(this, { applied }, counted && { counted });
    await this.startWorld();
    this.isUntouched = true;
  }

  private async empty() {
    if (this.world.kind !== "fake") this.spoil();
    if (!this.isUntouched) await this.emptyCluster();
    this.isUntouched = false;
    this.clearFiles();
    this.resetEnv();
    this.counted = { earlier: [], offset: endOf(this.auditLog) };
    mkdirSync(this.project);
    if (this.world.kind !== "own") await this.makeProject();
  }

  private async reach(point) {
    const earlier = process.env.KUBEFLOW_KEEP_WORLDS && this.recorded().points?.[hashOf(String(point))];
    const value = earlier ? earlier[0] : await point();
    await this.arriveAt(point, value);
    this.underWay.delete(point);
    return value;
  }

  private get record() {
    return join(this.kept, "reached.json");
  }

  private recorded() {
    return existsSync(this.record) ? JSON.parse(readFileSync(this.record, "utf8")) : {};
  }

  private remember(more) {
    const points = { ...this.recorded().points, ...more };
    if (process.env.KUBEFLOW_KEEP_WORLDS)
      writeFileSync(this.record, JSON.stringify({ points, counted: this.counted, applied: this.applied }));
  }
}
