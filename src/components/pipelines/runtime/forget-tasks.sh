#!/bin/sh
# A task is found in the cache by its fingerprint. The table is missing until the API server has first started.
# Under the default isolation, every row would be locked while the table is read.
trap exit TERM
while :; do
  mysql --host=127.0.0.1 --user=root "$DATABASE" --execute="SET SESSION transaction_isolation = 'READ-COMMITTED';
    UPDATE tasks SET Fingerprint = '' WHERE Fingerprint != '' AND CreatedTimestamp < UNIX_TIMESTAMP() - $KEEP_SECONDS" && pause=3600 || pause=60
  sleep "$pause" & wait
done
