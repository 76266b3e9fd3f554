"""Deletes the old files of the folders that its arguments name.

SeaweedFS's lifecycle rules are of no use here. They pass over what is already stored, and they hide a file that was
uploaded in parts without freeing its space.
"""

import os
import sys
import time

import botocore.session

store = botocore.session.get_session().create_client("s3", region_name="us-east-1")
bucket, cutoff, count = os.environ["BUCKET"], time.time() - int(os.environ["KEEP_SECONDS"]), 0
for folder in sys.argv[1:]:
    for page in store.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=folder):
        for each in page.get("Contents", []):
            if each["LastModified"].timestamp() < cutoff and not each["Key"].endswith("/"):
                store.delete_object(Bucket=bucket, Key=each["Key"])
                count += 1
print(f"Deleted {count} files.")
