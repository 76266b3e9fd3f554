const { spawn } = require("node:child_process");

/** Gives a function that keeps the real controller and injector running for as long as their pods are. */
function certManagerOf(program) {
  const children = new Map();
  return (pods) => {
    for (const argv0 of program ? ["controller", "cainjector"] : []) {
      const pod = [...pods.values()].find(
        ({ spec, status }) => status.phase === "Running" && spec.containers[0].name === `cert-manager-${argv0}`,
      );
      const child = children.get(argv0);
      if (!pod) child?.kill("SIGKILL");
      if (!pod || child) continue;
      const env = { ...process.env, KUBECONFIG: undefined, POD_NAMESPACE: pod.metadata.namespace, NO_PROXY: "*" };
      children.set(
        argv0,
        spawn(program, [], { argv0, env, stdio: "inherit" }).on("exit", () => children.delete(argv0)),
      );
    }
  };
}

module.exports = { certManagerOf };
