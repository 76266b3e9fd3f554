/** The label of a Ray cluster's head and workers. */
export const RAY_POD = "ray.io/is-ray-node";
