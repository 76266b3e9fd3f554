import { type Manifest, type V1Container, type V1PodSpec, visitPodSources } from "../../manifest";
import { CA_FILE, caMount, caVolume, nameBundle, TRUSTED_CA } from "../../transform/trusted-ca";

const INITIALIZER = /^(dataset|model)-initializer$/;
const BUNDLE = { name: "ca-bundle", mountPath: "/etc/kubeflow/ca-bundle" };
const BUNDLE_FILE = `${BUNDLE.mountPath}/ca.crt`;
/** A namespace that is no declared profile lacks the ConfigMap, and its jobs must start all the same. */
const JOIN = `{ cat /etc/ssl/certs/ca-certificates.crt && if [ -f ${CA_FILE} ]; then echo; cat ${CA_FILE}; fi; } >${BUNDLE_FILE}`;

/** Gives `trustedCa` to the containers of a runtime that download a job's data set and model. */
export function trustCaInInitializers(runtime: Manifest): void {
  visitPodSources(runtime, ({ spec }) => {
    const initializer = spec?.containers.find(({ name }) => INITIALIZER.test(name));
    if (spec && initializer) joinCas(spec, initializer);
  });
}

/** Python reads one file of CAs, so an init container joins the profile's to those of the image. */
function joinCas(spec: V1PodSpec, initializer: V1Container): void {
  const { image } = initializer;
  const joiner = { name: "join-cas", image, command: ["sh", "-c", JOIN], volumeMounts: [caMount(), { ...BUNDLE }] };
  spec.initContainers = [...(spec.initContainers ?? []), joiner];
  spec.volumes = [...(spec.volumes ?? []), caVolume(TRUSTED_CA, true), { name: BUNDLE.name, emptyDir: {} }];
  initializer.volumeMounts = [...(initializer.volumeMounts ?? []), { ...BUNDLE, readOnly: true }];
  nameBundle(initializer, BUNDLE_FILE);
}
