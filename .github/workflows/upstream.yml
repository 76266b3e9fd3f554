# Tries upstream's newest release and its head, so that a change there is seen before users meet it.
name: Upstream
on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shipped:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: The shipped locks are what their tags give
        run: |
          npm run locks
          git diff --exit-code src/releases/locks

  newer:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        ref: [newest, HEAD]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Lock it
        env:
          GH_TOKEN: ${{ github.token }}
          REF: ${{ matrix.ref }}
        run: |
          [ "$REF" = HEAD ] || REF=$(gh release view --repo kubeflow/community-distribution --json tagName --jq .tagName)
          node dist/cli/main.js lock "$REF" --out newer.lock.json 2>warnings.txt || { cat warnings.txt; exit 1; }
          cat warnings.txt >>"$GITHUB_STEP_SUMMARY"
      - name: Plan it, and compare it with the default release
        run: |
          echo "lock: newer.lock.json" >newer.yaml
          node dist/cli/main.js plan --config newer.yaml >/dev/null
          node dist/cli/main.js diff stacks/Pulumi.all-in-one.yaml newer.yaml >>"$GITHUB_STEP_SUMMARY"
      - name: The catalog still matches
        run: |
          cat warnings.txt
          [ ! -s warnings.txt ]
