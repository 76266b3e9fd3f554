import { PackageURL } from "packageurl-js";
import { fullName, groupBy, parseImage, unique } from "../manifest";
import type { ListedImage } from "./images";

/** A CycloneDX 1.6 bill of the images, and not of the packages in them. It has no time, so the same config gives the same file. */
export function toCycloneDx(images: readonly ListedImage[], libraryVersion: string): object {
  const components = [...groupBy(images, ({ target }) => fullName(parseImage(target)))].map(([reference, same]) => {
    const [{ digest }] = same;
    const { host, path, tag } = parseImage(reference);
    const folders = path.split("/");
    const [version, qualifiers] = [digest ?? tag ?? "latest", { repository_url: host, ...(digest && tag && { tag }) }];
    return {
      type: "container",
      "bom-ref": reference,
      name: `${host}/${path}`,
      version: tag ?? version,
      purl: new PackageURL(
        "docker",
        folders.slice(0, -1).join("/"),
        folders[folders.length - 1],
        version,
        qualifiers,
        undefined,
      ).toString(),
      hashes: digest && [{ alg: "SHA-256", content: digest.replace("sha256:", "") }],
      properties: unique(same.flatMap((each) => each.components)).map((value) => ({
        name: "pulumi-kubeflow:component",
        value,
      })),
    };
  });
  const platform = { type: "platform", "bom-ref": "kubeflow", name: "kubeflow" };
  const tool = { type: "application", name: "pulumi-kubeflow", version: libraryVersion };
  return {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: platform, tools: { components: [tool] } },
    components,
    dependencies: [{ ref: platform["bom-ref"], dependsOn: components.map((each) => each["bom-ref"]) }],
  };
}
