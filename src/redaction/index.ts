export { isLastApplied } from "./names";
export { credentialsIn, type Found, HIDDEN, Redactor } from "./redactor";
export { replaced } from "./span";
