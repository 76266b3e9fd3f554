import { join } from "node:path";
import { lockFor } from "../../src/releases";
import { LockedRenderer } from "../../src/source/render";
import { folderOf } from "./run";

/** One of upstream's overlays as a folder that plain kustomize can build with no network. */
export function stageOverlay(release, overlay = "example") {
  const renderer = new LockedRenderer({ ...lockFor(release), entry: undefined });
  const { closure, path } = renderer.stage(renderer.at(overlay));
  return join(folderOf(Object.fromEntries(closure.files)), path);
}
