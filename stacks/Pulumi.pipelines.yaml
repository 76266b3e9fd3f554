config:
  kubeflow:preset: pipelines
