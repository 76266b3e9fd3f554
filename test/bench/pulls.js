// Imitates image pulls, which the sandbox has no registry for: an image cannot start until some time after a pod first names it.
const { IMAGE } = require("../../stacks/local/sandbox/programs");

const NAME = "pull";
const RESTRICTED = {
  runAsNonRoot: true,
  runAsUser: 65534,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

/** Gives a function that holds a pod back, by an init container, until all of its images have been "pulled". */
function slowPulls(seconds) {
  const pulledAt = new Map();
  return (spec, { dryRun, now = Math.ceil(Date.now() / 1000) }) => {
    // A dry run starts no pull, or the library's probes would give it a head start.
    if (dryRun) return spec;
    const initContainers = spec.initContainers ?? [];
    const images = [...initContainers, ...spec.containers].map(({ image }) => image).filter((image) => image !== IMAGE);
    for (const image of images) if (!pulledAt.has(image)) pulledAt.set(image, now + seconds);
    const until = Math.max(...images.map((image) => pulledAt.get(image)));
    if (until <= now) return spec;
    const command = ["sh", "-c", `while [ "$(date +%s)" -lt ${until} ]; do sleep 1; done`];
    // A pod comes here again when an injector has added containers, so each wait has a name of its own.
    const name = `${NAME}-${initContainers.length}`;
    const wait = { name, image: IMAGE, imagePullPolicy: "Never", command, securityContext: RESTRICTED };
    return { ...spec, initContainers: [wait, ...initContainers] };
  };
}

module.exports = { slowPulls };
