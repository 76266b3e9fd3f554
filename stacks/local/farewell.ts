/** Commands as the user would type them. */
export interface Commands {
  /** What goes before a command to run it against the cluster and the stack. */
  run: string;
  /** Makes the web pages answer at http://localhost:8080. */
  forward: string;
  verify: string;
  remove: string;
}

/** The last lines of `npm start`. `email` is the first user's, for a stack that has a login. */
export function farewell(stack: string, isInstalled: boolean, email: string | undefined, commands: Commands): string {
  const { run, forward, verify, remove } = commands;
  const password = `${run} pulumi stack output password --show-secrets --stack ${stack}`;
  const cluster = [`  Reach the cluster:  ${run} kubectl get pods --all-namespaces`, `  Remove it:          ${remove}`];
  if (!isInstalled) return ["\nThe install did not finish. The same command resumes it.", ...cluster].join("\n");
  const hasPages = email !== undefined || stack === "pipelines";
  const login = hasPages
    ? [
        `  Forward the port:   ${forward}`,
        "  Then open:          http://localhost:8080",
        ...(email ? [`  Log in as:          ${email}`, `  See the password:   ${password}`] : []),
      ]
    : [
        `  Open and log in:    the stack ${stack} takes jobs through kubectl and has no web pages. For those, remove it and run`,
        "                      `npm start -- all-in-one`, which ends with their address and your login.",
      ];
  return ["\nKubeflow is installed.", ...cluster, `  Run some jobs:      ${verify}`, ...login].join("\n");
}
