import type { DiagnosticEvent, EngineEvent } from "@pulumi/pulumi/automation";

/** The library's status lines. Pulumi's events do not tell them from a provider's, so their words must. */
const WAIT_GOES_ON = /^Waiting for (.+?) since \d\d:/;
const WAIT_IS_OVER = /^Waited \d+ s for (.+)\.$/;
const WORKLOADS = /^\d+ of \d+ workloads are ready$/;

/** Sums up the events of a `pulumi up` in a few lines. */
export class Progress {
  private resources = 0;
  private workloads: string | undefined;
  private lastCount = this.count();
  /** The newest line of each wait that goes on, by its subject, until it has been shown. */
  private readonly waits = new Map<string, string>();
  private readonly problems = new Set<string>();

  constructor(private readonly show: (line: string) => void) {}

  /** Shows a warning or a failure at once, and keeps the rest for the next report. */
  take({ resOutputsEvent, diagnosticEvent, stdoutEvent }: Partial<EngineEvent>): void {
    if (resOutputsEvent?.metadata.new?.custom) this.resources++;
    // This is how Pulumi answers an interrupt.
    if (stdoutEvent) this.show(stdoutEvent.message.trim());
    if (diagnosticEvent?.severity === "info") this.takeStatus(diagnosticEvent);
    else if (diagnosticEvent) this.takeProblem(diagnosticEvent);
  }

  /** Shows what has changed since the last report. */
  report(): void {
    if (this.count() !== this.lastCount) this.show((this.lastCount = this.count()));
    for (const line of this.waits.values()) this.show(`  ${line}`);
    this.waits.clear();
  }

  /** A wait that was cut short is left out, because the failure that ended the run should be read last. */
  finish(hasSucceeded: boolean): void {
    this.waits.clear();
    if (hasSucceeded) this.report();
  }

  private count(): string {
    return `Resources in place: ${this.resources}.${this.workloads ? ` ${this.workloads}.` : ""}`;
  }

  private takeStatus({ message, urn }: DiagnosticEvent): void {
    const line = message.trim();
    const [goesOn, isOver] = [WAIT_GOES_ON, WAIT_IS_OVER].map((words) => words.exec(line)?.[1]);
    if (goesOn) this.waits.set(goesOn, line);
    if (isOver) this.waits.delete(isOver);
    // Each component counts its own workloads, and the one with no parent counts them all.
    if (WORKLOADS.test(line) && !partsOf(urn).hasParent) this.workloads = line;
  }

  private takeProblem({ severity, message, urn }: DiagnosticEvent): void {
    const { name, hasParent } = partsOf(urn);
    // This is Pulumi's name for what a program or a plugin writes to its standard error.
    if (severity === "info#err") return this.show(message.trimEnd());
    if (severity !== "warning" && severity !== "error") return;
    const line = `${severity}: ${hasParent ? `${name}: ` : ""}${message.trim()}`;
    if (!this.problems.has(line)) this.show(line);
    this.problems.add(line);
  }
}

/** A URN is `urn:pulumi:STACK::PROJECT::TYPES::NAME`, and `$` joins a resource's type to those of its parents. */
function partsOf(urn = ""): { name: string; hasParent: boolean } {
  const [, , types = "", ...name] = urn.split("::");
  return { name: name.join("::"), hasParent: types.includes("$") };
}
