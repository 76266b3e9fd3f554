import { command, fileOf, succeed } from "./run";

/** The objects that the command renders for these settings, for a test that installs them as somebody else would. */
export async function rendered(config) {
  const file = fileOf({ crdDescriptions: false, ...config });
  return JSON.parse((await succeed(command(["render", "--json", "--config", file]))).stdout).items;
}
