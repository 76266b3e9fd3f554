# With this file, `pulumi package add` on the repository serves its components to other languages. See src/main.ts.
runtime:
  name: nodejs
  options:
    typescript: false
