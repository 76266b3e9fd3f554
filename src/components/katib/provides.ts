/** Katib's webhook puts this label on each pod of a trial, whatever its template is. */
export const TRIAL_POD = "katib.kubeflow.org/trial";
