import type { Rule } from "../rule";
import { admissionBeforeObject } from "./admission";
import { backendAndRegistration } from "./backend";
import { certificateChain } from "./certificate";
import { configurationBeforeWorkload } from "./configuration";
import { controllerBeforeInstance } from "./controller";
import { conversionBeforeInstance } from "./conversion";
import { definitionBeforeController, definitionBeforeInstance } from "./definition";
import { knownOrderings } from "./known";
import { namespaceBeforeContents } from "./namespace";
import { policyBeforePods } from "./policy";
import { accessBeforeUse, partsBeforeAggregate } from "./rbac";

/** Where two rules give the same edge, the earlier one's reason is shown. */
export const RULES: readonly Rule[] = [
  namespaceBeforeContents,
  definitionBeforeInstance,
  accessBeforeUse,
  configurationBeforeWorkload,
  certificateChain,
  backendAndRegistration,
  knownOrderings,
  definitionBeforeController,
  admissionBeforeObject,
  conversionBeforeInstance,
  controllerBeforeInstance,
  policyBeforePods,
  partsBeforeAggregate,
];
