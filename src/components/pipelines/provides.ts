/** The Secret in which each profile has its key to the object store. */
export const PROFILE_KEY = "mlpipeline-minio-artifact";
