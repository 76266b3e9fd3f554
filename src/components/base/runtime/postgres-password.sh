#!/bin/sh
# PostgreSQL's single-user mode needs no password. The kubelet opens a volume to its group, which the server refuses. The
# password also lands in its client's URL as it is.
set -eu
case "$POSTGRES_PASSWORD" in *[!A-Za-z0-9._~-]*) echo "The password may have only letters, digits and . _ ~ -" >&2; exit 1 ;; esac
[ -s "$PGDATA/PG_VERSION" ] || exit 0
chmod 0700 "$PGDATA"
echo "ALTER ROLE \"$POSTGRES_USER\" PASSWORD '$POSTGRES_PASSWORD'" | postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres
