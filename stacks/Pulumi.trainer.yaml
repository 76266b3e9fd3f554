config:
  kubeflow:preset: trainer
