#!/bin/sh
# The nodes meet as PyTorch's do. The second calls the first by the name that Trainer gives it, and leaves its own address.
# The first calls back on a port that nothing declares.
set -eu
hear() { until heard=$(nc -l -p "$1" </dev/null) && [ -n "$heard" ]; do sleep 1; done; }
tell() { until echo "$3" | nc -w 5 "$1" "$2"; do sleep 1; done; }
if [ "$PET_NODE_RANK" = 0 ]; then
  hear "$PET_MASTER_PORT"
  tell "$heard" 40123 welcome
  # nc can end with success before it has sent anything, so this is said again until the other node has stopped listening.
  while sleep 3 && echo welcome | nc -w 5 "$heard" 40123 2>/dev/null; do :; done
else
  while :; do tell "$PET_MASTER_ADDR" "$PET_MASTER_PORT" "$POD_IP" 2>/dev/null; sleep 2; done >/dev/null &
  hear 40123
  [ "$heard" = welcome ]
fi
