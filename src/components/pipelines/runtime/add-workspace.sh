#!/bin/sh
# Puts one more key in front of those that the file has.
shipped=$(cat "$0")
printf '{"Workspace": %s,%s' "$WORKSPACE" "${shipped#*[{]}" >"$1"
