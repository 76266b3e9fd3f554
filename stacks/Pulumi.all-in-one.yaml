config:
  kubeflow:preset: all-in-one
