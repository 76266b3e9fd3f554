import { join } from "node:path";
import { lockFor } from "../../src/releases";
import { LockedRenderer } from "../../src/source/render";
import { folderOf } from "./run";

/** One of upstream's overlays as a folder that plain kustomize can build with no network. */
export function stageOverlay(release, overlay = "example") {
  const renderer = new LockedRenderer(lockFor(release));
  const { closure, path } = renderer.stageAlone(renderer.at(overlay));
  return join(folderOf(Object.fromEntries(closure.files)), path);
}
