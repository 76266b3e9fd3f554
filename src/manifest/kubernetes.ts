// The client's models, as types only. Its package is an ES module, so each import of it would need this attribute.
export type * from "@kubernetes/client-node" with { "resolution-mode": "import" };
