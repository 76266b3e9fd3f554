#!/bin/sh
# The first address is called until it answers, and the others then once.
call() { wget -S -O /dev/null "$1" 2>&1 & pid=$!; (sleep 5; kill $pid) >/dev/null 2>&1 & wait $pid; }
status() { call "$1" | awk '/^ +HTTP\// { code = $2 } END { print code + 0 }'; }
until [ "$(status "$0")" = 200 ]; do sleep 1; done
for url; do status "$url"; done >/dev/termination-log
