/** What marks a namespace as a profile's. */
export const PROFILE_LABELS = { "app.kubernetes.io/part-of": "kubeflow-profile" };
