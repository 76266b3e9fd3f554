name: kubeflow
description: Kubeflow in one pulumi up
# stacks/index.ts, as `npm install` compiles it. Compiling on every run would cost seconds and much of the memory.
main: dist/stacks/index.js
stackConfigDir: stacks
runtime:
  name: nodejs
  options:
    typescript: false
