"""Asks until there is any answer, since a pod may start before its sidecar. The first answer is the one that counts."""

import sys
import time
import urllib.error
import urllib.request

url, question, user = sys.argv[1:]
request = urllib.request.Request(url, question.encode(), {"content-type": "application/json", "kubeflow-userid": user})
while True:
    try:
        answer = urllib.request.urlopen(request, timeout=30)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    except OSError as error:
        print(error, flush=True)
        time.sleep(1)
        continue
    with open("/dev/termination-log", "w") as file:
        print(answer.status, answer.read(200).decode(errors="replace"), file=file)
    break
