#!/bin/sh
# The statements are for a database that exists, because the image sets the password of a new one by itself.
set -eu
case "$PASSWORD" in *[[:space:]\'\"\\]*) echo "The password must have no space, quote or backslash." >&2; exit 1 ;; esac
echo "DO 0;" >"$STATEMENTS"
[ ! -d "$DATA/mysql" ] || for host in localhost %; do
  echo "ALTER USER IF EXISTS 'root'@'$host' IDENTIFIED BY '$PASSWORD';"
done >>"$STATEMENTS"
