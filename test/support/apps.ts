import { core, deployment, namespace } from "./objects";

/** A web app's own objects, as a user would put them under `overlays`. */
export function webApp(name, home, pod = {}) {
  return [
    ...(home === "kubeflow" ? [] : [namespace(home)]),
    core("Service", `${home}/${name}`, { spec: { selector: { app: name }, ports: [{ name: "http", port: 5000 }] } }),
    deployment(`${home}/${name}`, pod),
  ];
}
