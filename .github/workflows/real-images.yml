# Installs the whole platform from its real images on kind, and does a user's jobs on it.
name: Real images
on:
  workflow_dispatch:
    inputs:
      runner:
        description: The label of a Linux runner with Docker, 8 cores, 32 GB of memory and 100 GB of disk
        required: true

permissions:
  contents: read

jobs:
  verify:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 120
    env:
      KUBEFLOW_LOCAL: /tmp/kubeflow
      # `npm start` writes this script, which runs a command against its cluster and stack.
      RUN: /tmp/kubeflow/pulumi/run
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Raise the inotify limits
        run: sudo sysctl fs.inotify.max_user_instances=2280 fs.inotify.max_user_watches=1255360
      - name: Install
        run: npm start -- all-in-one
      - name: Verify
        run: |
          KUBEFLOW_PASSWORD=$("$RUN" pulumi stack output password --show-secrets --stack all-in-one)
          export KUBEFLOW_PASSWORD
          "$RUN" node dist/cli/main.js verify --config stacks/Pulumi.all-in-one.yaml
      - name: Show the cluster
        if: failure()
        run: |
          "$RUN" kubectl get pods --all-namespaces
          "$RUN" kubectl get events --all-namespaces --field-selector type=Warning
