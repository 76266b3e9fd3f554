import type { z } from "zod";
import { object } from "../../config/fields";
import { runtimeChoice } from "../base";
import type { WithoutMesh } from "../gateway/provides";

export const kserveSchema = object({
  /** All, none, or a list of upstream's names and of your own objects. @default "all" @example ["kserve-sklearnserver"] */
  runtimes: runtimeChoice.optional(),
});
export interface KServeSettings extends z.input<typeof kserveSchema> {}
export type KServeConfig = z.output<typeof kserveSchema> & WithoutMesh;
