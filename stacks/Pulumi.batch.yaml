config:
  kubeflow:preset: batch
  kubeflow:components:
    kueue:
      defaultQueue: { cpu: 4, memory: 8Gi }
