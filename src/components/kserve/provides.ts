/** The values of the label `component` on KServe's pods, each of which has the models' guard. */
export const MODEL_PARTS = ["predictor", "transformer", "explainer"];

/** What guard.lua records of a request, as a mesh policy names it. */
export const MODEL_VERDICT = "experimental.envoy.filters.http.lua[model]";
