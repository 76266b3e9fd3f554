#!/bin/bash
# Builds what the sandbox's tools.sh does, and the programs that only tests use.
#
#   programs.sh BIN NAME...
rig=$(dirname "$(realpath "$0")")
# This takes BIN off the arguments.
source "$rig/../../stacks/local/sandbox/tools.sh"

recipe_for_tests() {
  case $name in
    pulumi-language-yaml) build github.com/pulumi/pulumi-yaml/cmd/$name "" github.com/pulumi/pulumi-yaml@v1.25.0 ;;
    pulumi-language-python) conda python-host --no-deps pulumi-sdk-python=3.125.0
      ln -sf "../python-host/bin/$name-exec" "$bin/$name-exec" ;;
    cert-manager-acme) build_cert_manager "$rig/cert-manager/acme.go" ;;
    pebble) build github.com/letsencrypt/pebble/v2/cmd/pebble "" github.com/letsencrypt/pebble/v2@v2.10.1 ;;
    rclone) conda rclone rclone ;;
    prometheus) conda prometheus prometheus=2.34.0 ;;
    traefik) conda traefik traefik=3.7.1 ;;
    gateway-api.yaml) go mod download sigs.k8s.io/gateway-api@v1.5.1
      awk 'FNR == 1 { print "---" } 1' "$GOMODCACHE"/sigs.k8s.io/gateway-api@v1.5.1/config/crd/standard/*.yaml >"$bin/$name" ;;
    *) recipe ;;
  esac
}

build_each recipe_for_tests "$@"
