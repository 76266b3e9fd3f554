import type { Rule } from "../rule";
import { admissionBeforeCertificate, admissionBeforeObject } from "./admission";
import { backendAndRegistration } from "./backend";
import { certificateChain } from "./certificate";
import { configurationBeforeWorkload } from "./configuration";
import { controllerBeforeInstance } from "./controller";
import { conversionBeforeInstance } from "./conversion";
import { crdBeforeController, crdBeforeInstance } from "./crd";
import { knownOrderings } from "./known";
import { lookedUpBeforeUse } from "./lookup";
import { meshBeforePods } from "./mesh";
import { namespaceBeforeContents } from "./namespace";
import { nodeProxyBeforePods } from "./node-proxy";
import { policyBeforePods } from "./policy";
import { accessBeforeUse, partsBeforeAggregate } from "./rbac";
import { accountBeforeToken, existingSecretBeforeUse } from "./secret";

/** Where two rules give the same edge, the earlier one's reason is shown. */
export const RULES: readonly Rule[] = [
  namespaceBeforeContents,
  crdBeforeInstance,
  accessBeforeUse,
  configurationBeforeWorkload,
  existingSecretBeforeUse,
  accountBeforeToken,
  nodeProxyBeforePods,
  certificateChain,
  backendAndRegistration,
  knownOrderings,
  crdBeforeController,
  admissionBeforeObject,
  admissionBeforeCertificate,
  lookedUpBeforeUse,
  conversionBeforeInstance,
  controllerBeforeInstance,
  policyBeforePods,
  meshBeforePods,
  partsBeforeAggregate,
];
