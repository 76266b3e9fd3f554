import { expect, test } from "vitest";
import { eventually } from "../../rig/lab";
import { HIDING } from "../../support/hidden-webhook";
import { moveTo } from "../../support/moves";
import { isReady } from "../../support/objects";
import { lab, restoring, throughDex } from "./shared";

const BACKEND = "deployment llmisvc-controller-manager -n kubeflow";

/** Does to the live object what the patch does, so that the run meets a hidden webhook at once and needs no long timeout. */
async function hide(id, patch) {
  const labels = Object.entries((await lab.get(BACKEND)).spec.selector.matchLabels).map((pair) => pair.join("="));
  const selected = `pods -n kubeflow -l ${labels.join()}`;
  const old = (await lab.list(selected)).map(({ metadata }) => metadata.uid);
  // A policy applies only to new connections, so the pod to which the API server has one must go too.
  if (patch.$patch === "delete") for (const each of [id, selected]) await lab.kubectl(`delete ${each}`);
  else await lab.kubectl(["patch", ...id.split(" "), "--type=json", "-p", JSON.stringify(patch)]);
  await eventually("a new pod", async () => {
    const pods = await lab.list(selected);
    return pods.length > 0 && pods.every((pod) => isReady(pod) && !old.includes(pod.metadata.uid));
  });
}

test.each(Object.entries(HIDING))(
  "a webhook that is hidden behind a %s fails the static check and the run, which passes without that patch",
  async (name, { target, patch }) => {
    await moveTo(lab, await throughDex());
    lab.configure(await throughDex({ patches: [{ target, patch }], timeoutSeconds: 10 }));
    const id = `${target.kind} ${target.name} -n kubeflow`;
    await restoring(id, async () => {
      const [{ stdout }] = await Promise.all([lab.command("doctor", "--json"), hide(id, patch)]);
      expect(JSON.parse(stdout).findings).toContainEqual(
        expect.objectContaining({ check: "reachability", problem: expect.stringContaining(name) }),
      );
      const { status, output } = await lab.tryUp();
      expect(output).toMatch(/The webhook llminferenceservice\S+ of kserve did not answer/);
      expect(status).not.toBe(0);
    });
  },
);
