#!/bin/sh
# Starts the real MySQL as its image documents: an empty data folder is initialised from MYSQL_ROOT_PASSWORD,
# MYSQL_ALLOW_EMPTY_PASSWORD and MYSQL_DATABASE, and one that holds data keeps the password that it has.
set -eu
data=/var/lib/mysql previous=
for argument; do
  [ "$previous" != --datadir ] || data=$argument
  previous=$argument
done
set -- /sandbox/mysql/bin/mysqld --no-defaults --basedir=/sandbox/mysql --datadir="$data" --socket=/tmp/mysql.sock \
  --mysqlx=OFF --performance-schema=OFF --skip-name-resolve --innodb-redo-log-capacity=8M "$@"
if [ ! -d "$data/mysql" ]; then
  [ -n "${MYSQL_ROOT_PASSWORD:-}${MYSQL_ALLOW_EMPTY_PASSWORD:-}" ] || { echo "No root password is given." >&2; exit 1; }
  cat >/tmp/init.sql <<SQL
ALTER USER 'root'@'localhost' IDENTIFIED BY '${MYSQL_ROOT_PASSWORD:-}';
CREATE USER 'root'@'%' IDENTIFIED BY '${MYSQL_ROOT_PASSWORD:-}';
GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION;
${MYSQL_DATABASE:+CREATE DATABASE $MYSQL_DATABASE;}
SQL
  "$@" --initialize-insecure --init-file=/tmp/init.sql
  rm /tmp/init.sql
fi
exec "$@"
