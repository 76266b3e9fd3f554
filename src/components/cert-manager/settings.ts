import type { z } from "zod";
import { object } from "../../config/fields";
import { existingSchema } from "../base";

export const certManagerSchema = object({
  /** Use a cert-manager that others installed. It is verified and never changed. Only the issuer is added. */
  existing: existingSchema.optional(),
});
export interface CertManagerSettings extends z.input<typeof certManagerSchema> {}
