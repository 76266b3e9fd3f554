import { setImmediate } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";

/** Runs a program under mocks, and returns what it registered and what it returned. */
export async function underMocks(program, { preview = false, mocks = {}, resources = [] as any[] } = {}) {
  await pulumi.runtime.setMocks(
    {
      newResource: ({ name, inputs }) => ({ id: `${name}-id`, state: inputs }),
      call: ({ inputs }) => inputs,
      ...mocks,
    },
    "kubeflow",
    "test",
    preview,
    "organization",
  );
  const monitor: any = pulumi.runtime.getMonitor();
  const register = monitor.registerResource.bind(monitor);
  // Mocks are not shown a resource's options, so they are read from the request. Their URNs keep only one parent.
  const types = new Map();
  monitor.registerResource = (request, done) =>
    register(request, (error, response) => {
      const [type, name, parent] = [request.getType(), request.getName(), request.getParent()];
      const chain = [...(types.get(parent) ?? []), type].filter((each) => each !== "pulumi:pulumi:Stack");
      types.set(response.getUrn(), chain);
      resources.push({
        ...{
          type,
          name,
          urn: response.getUrn(),
          path: `${chain.join("$")}::${name}`,
          provider: request.getProvider(),
          protect: request.getProtect(),
          frames: request.getStacktrace()?.getFramesList().length,
        },
        inputs: request.getObject().toJavaScript(),
        needs: request.getDependenciesList().map((urn) => urn.split("::").at(-1)),
        aliases: request.getAliasesList().map((alias) => alias.getUrn() || alias.getSpec().getType()),
      });
      done(error, response);
    });
  let result;
  await pulumi.runtime.runInPulumiStack(async () => void (result = program()));
  await pulumi.runtime.waitForRPCs();
  // A component registers its outputs only after its last child's reply.
  await setImmediate();
  await pulumi.runtime.waitForRPCs();
  const find = (suffix) => resources.find(({ name }) => name === suffix || name.endsWith(`/${suffix}`));
  return { resources, find, result, objects: resources.filter(({ type }) => type.startsWith("kubernetes:")) };
}

export function valueOf(output) {
  return new Promise((resolve) => output.apply(resolve));
}

export function isSecretValue(serialized) {
  return serialized?.[pulumi.runtime.specialSigKey] === pulumi.runtime.specialSecretSig;
}
