import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../../../stacks/local/shell";
import { labIn, startingPoint } from "../../rig/world";
import { trainJob } from "../../support/jobs";
import { addPackage } from "../../support/languages";
import { core } from "../../support/objects";
import { succeed, writeFiles } from "../../support/run";

const lab = labIn("packages");
const SECRET = "never-in-plain-text";
const [, EXAMPLE] = /^```python\n([^]*?)^```/m.exec(readFileSync(join(ROOT, "docs/guides/languages.md"), "utf8"))!;

/** Each has an ID, which a first preview does not know, and a secret. `extra` is one more argument of `Kubeflow`. */
const PROGRAMS = {
  python(extra: [string, unknown]) {
    const argument = `${extra[0].replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}=${JSON.stringify(extra[1]).replace("false", "False")}`;
    const source = `import pulumi, pulumi_kubeflow as kubeflow
late = kubeflow.Provider("late")
platform = kubeflow.Kubeflow("kubeflow", preset="trainer", components={"istio": {"cni_bin_dir": "/opt/cni/bin"}},
    scheduling={"tolerations": [{"key": "pool", "value": late.id}]}, ${argument})
data = {"late": late.id, "snake_case": pulumi.Config().require_secret("token")}
kubeflow.Overlay("own", after=[platform], protect_data=False, objects=[
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own", "namespace": "kubeflow-system"}, "data": data}])
`;
    writeFiles(lab.project, { "__main__.py": source });
  },
  yaml([key, value]) {
    const project = parse(readFileSync(join(lab.project, "Pulumi.yaml"), "utf8"));
    const data = { late: "${late.id}", snake_case: "${token}" };
    const scheduling = { tolerations: [{ key: "pool", value: "${late.id}" }] };
    const objects = [core("ConfigMap", "kubeflow-system/own", { data })];
    const resources = {
      late: { type: "pulumi:providers:kubeflow" },
      platform: { type: "kubeflow:Kubeflow", properties: { preset: "trainer", scheduling, [key]: value } },
      own: { type: "kubeflow:Overlay", properties: { after: ["${platform}"], protectData: false, objects } },
    };
    writeFiles(lab.project, {
      "Pulumi.yaml": { ...project, config: { token: { type: "string", secret: true } }, resources },
    });
  },
};

const projectIn = (language) =>
  startingPoint(async () => {
    await lab.from();
    await addPackage(lab, language);
    await succeed(lab.pulumi("config", "set", "--secret", "token", SECRET));
    return lab.census();
  });
const PROJECTS = { python: projectIn("python"), yaml: projectIn("yaml") };

test("the manual's python program previews", async () => {
  await lab.from(PROJECTS.python);
  writeFiles(lab.project, { "__main__.py": EXAMPLE });
  expect((await succeed(lab.pulumi("preview"))).output).toContain("ClusterTrainingRuntime/torch-distributed");
});

test("a python program previews a Trainer and reads outputs, and is refused a provider", async () => {
  await lab.from(PROJECTS.python);
  const use = (source) =>
    writeFiles(lab.project, { "__main__.py": `import pulumi, pulumi_kubeflow as kubeflow\n${source}\n` });
  use(`ml = kubeflow.Kubeflow("ml", preset="trainer", components={"trainer": False, "jobset": True, "dex": True})
kubeflow.Trainer("trainer", jobset=ml, runtimes=["torch-distributed"])
pulumi.export("email", ml.email)`);
  const { output } = await succeed(lab.pulumi("preview"));
  expect(output).toMatch(/trainer-runtimes\/ClusterTrainingRuntime\/torch-distributed[^]*email: /);
  expect(output).not.toContain("trainer-jobset");
  const providers = 'opts=pulumi.ResourceOptions(providers=[pulumi.ProviderResource("kubernetes", "other")])';
  use(`kubeflow.Trainer("trainer", ${providers})`);
  expect((await lab.tryUp()).output).toMatch(/provider does not show its[^]*Pass `kubeconfig`/);
  expect(lab.writes()).toEqual([]);
});

describe.each(["python", "yaml"])("a %s program", (language) => {
  const use = (key, value) => PROGRAMS[language]([key, value]);

  const installed = startingPoint(async () => {
    const census = await lab.from(PROJECTS[language]);
    use("timeoutSeconds", 300);
    const preview = await succeed(lab.pulumi("preview", "--diff"));
    return { census, logs: [preview.output, (await lab.up()).output] };
  });

  test("is refused a transform, and a bad value, by name and before any write", async () => {
    await lab.from(PROJECTS[language]);
    use("transform", "change");
    expect((await lab.tryUp()).output).toMatch(/(argument|Property).{1,12}transform/);
    use("timeoutSeconds", 0);
    expect((await lab.tryUp()).output).toMatch(/has invalid settings:\s+timeoutSeconds:/);
    expect(lab.writes()).toEqual([]);
  });

  test("installs the trainer preset with no failed write, with an unknown input and a secret one", async () => {
    const { logs } = await lab.from(installed);
    expect(lab.failedWrites()).toEqual([]);
    const { data } = await lab.get("configmap own -n kubeflow-system");
    expect(data).toEqual({ late: expect.stringMatching(/^[0-9a-f-]{36}$/), snake_case: SECRET });
    const { tolerations } = (await lab.get("deployment istiod -n istio-system")).spec.template.spec;
    expect(tolerations).toContainEqual({ key: "pool", value: data.late });
    for (const text of [...logs, readFileSync(lab.stateFile, "utf8")]) expect(text).not.toContain(SECRET);
    expect(await lab.get("clustertrainingruntime torch-distributed")).not.toBeNull();
    await lab.kubectl("create --dry-run=server -f -", trainJob("first"));
  });

  test("shows no change on a second run", async () => {
    await lab.from(installed);
    await lab.expectNoChanges();
    await lab.up(undefined, "--expect-no-changes");
  });

  test("is kept from a destroy until protectData is off, which then leaves nothing", async () => {
    const { census } = await lab.from(installed);
    await expect(lab.destroy()).rejects.toThrow(/protect/);
    use("protectData", false);
    await lab.up();
    await lab.destroy();
    expect((await lab.addedSince(census)).filter((id) => !id.includes("/istio-ca-root-cert"))).toEqual([]);
  });
});
