/** Written for the tests, with the literals of Pipelines' script that must change. */
export const PROFILE_SCRIPT = `import json, os
S3_BUCKET_NAME = 'mlpipeline'
class Hook:
    def run(self, namespace):
        key = iam.create_access_key(UserName=namespace)
        iam.put_user_policy(UserName=namespace, PolicyName="p")
        self.upsert_lifecycle_policy(S3_BUCKET_NAME, -1)
        launcher = {"defaultPipelineRoot": f"minio://{S3_BUCKET_NAME}/{namespace}"}
        repository = {"endpoint": f"{host}.kubeflow.svc.{domain}:9000", "insecure": True,
            "accessKeySecret": {"key": "accesskey"}, "secretKeySecret": {"key": "secretkey"}}
        return [launcher, repository, key]
print(json.dumps(Hook().run("team")))
`;
