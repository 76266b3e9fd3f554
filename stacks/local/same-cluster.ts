import { clusterIdOf, namespacesIn } from "./state-folder";

/** Fails unless a kubeconfig still leads to the cluster with this identifier, whose state is about to be used. */
async function main([kubeconfig, expected]: string[]): Promise<void> {
  if (clusterIdOf(await namespacesIn(kubeconfig)) !== expected)
    throw new Error(`${kubeconfig} now leads to another cluster than the one that this state is of. Point it back.`);
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
