# A platform for a company on EKS, with Entra ID and two teams. Copy it, and replace every name under example.com, the
# ids, the roles and the CA. docs/reference/api.md explains each setting. The tests render this file; it was never run on EKS.
config:
  kubeflow:distribution: eks
  kubeflow:highAvailability: true
  # Prometheus Operator must be installed already. kube-prometheus-stack selects monitors by its release's name.
  kubeflow:monitoring: { namespace: monitoring, labels: { release: prometheus } }
  kubeflow:storage: { className: gp3 }
  # The CA of the database. Add that of your identity provider or store if it is a private one.
  kubeflow:trustedCa: |
    -----BEGIN CERTIFICATE-----
    MIIBfzCCASWgAwIBAgIUIS5/0CpMmJ1N+129FTMXaIcAG3IwCgYIKoZIzj0EAwIw
    FTETMBEGA1UEAwwKRXhhbXBsZSBDQTAeFw0yNjEyMjcwNzI4MThaFw00NjEyMjIw
    NzI4MThaMBUxEzARBgNVBAMMCkV4YW1wbGUgQ0EwWTATBgcqhkjOPQIBBggqhkjO
    PQMBBwNCAASPb9kBJpg8LHDkJS+SVSQBPyV6N0meoIlbVEYnB4hwMKUMNalu4LiU
    Bqdyon5ptkq7Bp8n84V2H5DHDqcuXsEjo1MwUTAdBgNVHQ4EFgQUK3vCrd83bC/x
    c+PMuEtBwrm2lEgwHwYDVR0jBBgwFoAUK3vCrd83bC/xc+PMuEtBwrm2lEgwDwYD
    VR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNIADBFAiEA1tGHbB90XOTk8estTTt+
    dpjWWvqqVE1nVuM8OfJLpfsCICrIAhGBN5BlmIKOGObPeyhVKA1vmGTznJXgf9ub
    Oagx
    -----END CERTIFICATE-----

  kubeflow:gateway:
    hostname: ml.example.com
    serviceType: LoadBalancer
    annotations: { service.beta.kubernetes.io/aws-load-balancer-scheme: internal }
    tls: { secretName: ml-example-com }

  # No credential is written here or kept in state. Each Secret must be in the namespace that its comment names. You can
  # declare the ExternalSecrets that make them under `overlays`, since the install waits for each Secret.
  kubeflow:components:
    # Ambient mode has never been run with the real ztunnel. Try it on a cluster of your own before you rely on it.
    istio: { mode: sidecar }

    dex:
      clientSecret: { existingSecret: { name: login, key: client-secret } } # In both auth and oauth2-proxy.
      connectors:
        - id: entra
          name: Company login
          issuer: https://login.microsoftonline.com/00000000-0000-0000-0000-000000000000/v2.0
          clientId: 11111111-1111-1111-1111-111111111111
          clientSecret: { existingSecret: { name: entra, key: client-secret } } # In auth.
          # Entra ID does not always send an email, and never says that one is verified.
          userClaim: preferred_username
          trustUnverifiedEmail: true
    oauth2Proxy:
      # Entra ID names groups by their object ids.
      allowedGroups: [22222222-2222-2222-2222-222222222222]
      cookieSecret: { existingSecret: { name: login, key: cookie-secret } } # In oauth2-proxy.

    pipelines:
      database:
        host: kubeflow.db.example.com
        username: pipelines
        password: { existingSecret: { name: databases, key: pipelines } } # In kubeflow.
        tls: true
      # With no key, each pod reaches the bucket as the role of its service account.
      objectStore:
        host: s3.eu-west-1.amazonaws.com
        region: eu-west-1
        bucket: example-pipeline-runs
        serviceAccountAnnotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/pipelines" }
    katib:
      database:
        host: kubeflow.db.example.com
        username: katib
        password: { existingSecret: { name: databases, key: katib } } # In kubeflow.
        tls: true

    # KServe then runs each model as a plain Deployment, at <model>-<profile>.ml.example.com.
    knative: false

    kueue:
      defaultQueue: { cpu: 256, memory: 1Ti, gpu: 16 }

    notebooks:
      jupyterImages: [registry.example.com/notebooks/lab:3]
      cpu: 2
      memory: 8Gi
      workspaceSize: 20Gi
      gpus: [{ resource: nvidia.com/gpu, name: NVIDIA }]
      tolerationGroups:
        - { name: gpu-nodes, tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }] }
      culling: { idleMinutes: 240 }

    profiles:
      defaults:
        limitRange: { defaultRequest: { cpu: 100m, memory: 256Mi }, max: { memory: 256Gi }, default: { memory: 4Gi } }
        pullSecrets: [company-registry] # In each profile.
        viewQueue: true
        podDefaults:
          - name: proxy
            description: Use the company's proxy
            spec: { env: [{ name: HTTPS_PROXY, value: "http://proxy.example.com:3128" }] }
      profiles:
        # Limit each role to private-artifacts/<profile>/ in the bucket.
        - name: research
          owner: research-lead@example.com
          clusterQueue: default
          pipelinesToken: true
          serviceAccountAnnotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/research" }
        - name: forecasting
          owner: forecasting-lead@example.com
          clusterQueue: default
          quota: { cpu: 64, memory: 256Gi }
          podDefaults: [] # A profile's own key replaces the default.
          serviceAccountAnnotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/forecasting" }
