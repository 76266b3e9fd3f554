config:
  kubeflow:preset: kserve
