import { ownSteps } from "../../src/blueprint/blueprint";
import { composePlatform } from "../../src/components/kubeflow/blueprint";
import { stableId } from "../../src/manifest/identity";
import { RELEASE } from "./upstream";

/** Most tests build only the parts that they look at. `safe.test.ts` shows what is refused without these. */
export const RISKS = { allowUnsafe: ["noLogin", "plainHttp", "anyAccount", "sharedStoreKey"] };

export function blueprintOf(args: any = {}) {
  return composePlatform({ ...RISKS, ...(!args.lock && !args.release && RELEASE), ...args }, "test").blueprint;
}

/** The objects, and a look-up by id that ignores kustomize's hashes. */
export function platform(args = {}) {
  const blueprint = blueprintOf(args);
  const objects: any[] = ownSteps(blueprint).map(({ object }) => object);
  const get = (id) => objects.find((object) => stableId(object) === id);
  const pod = (id) => get(`Deployment/${id}`).spec.template.spec;
  const env = (id) =>
    Object.fromEntries(pod(id).containers[0].env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
  return { blueprint, objects, get, pod, env };
}

/** Each object that matches, with the text around the match. Secrets are decoded first. */
export function mentions(objects, pattern) {
  return objects.flatMap((object) => {
    const decoded = object.kind === "Secret" ? Object.values<string>(object.data ?? {}).map(atob) : [];
    const text = JSON.stringify([object, decoded]);
    const at = text.search(pattern);
    return at < 0 ? [] : [`${stableId(object)}: ${text.slice(Math.max(0, at - 40), at + 80)}`];
  });
}

/** Pipelines' hook names the bundled store whatever the settings are. `profile-hook.test.ts` checks what it gives. */
export const withoutHookScript = (objects) => objects.filter(({ data }) => !data?.["sync.py"]);
