/** The label of the drivers, executors and Spark Connect servers that the operator starts. */
export const SPARK_POD = "sparkoperator.k8s.io/launched-by-spark-operator";
