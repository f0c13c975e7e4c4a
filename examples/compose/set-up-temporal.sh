#!/bin/sh
# Prepares Temporal's databases, or its namespace. Each is safe to repeat, and "schema" also upgrades.
set -eu

migrate() {
  temporal-sql-tool --db "$1" create
  temporal-sql-tool --db "$1" setup-schema -v 0.0
  temporal-sql-tool --db "$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

case $1 in
  schema)
    migrate temporal temporal
    migrate temporal_visibility visibility
    ;;
  namespace)
    # The server listens before it can answer, and takes some seconds to notice a new namespace.
    for _ in $(seq 60); do
      temporal workflow count --namespace default --query 'LugeShare = "" AND LugeTable = ""' && exit
      temporal operator namespace create --namespace default --retention 72h || true
      temporal operator search-attribute create --namespace default \
        --name LugeShare --type Keyword --name LugeTable --type Keyword || true
      sleep 2
    done
    exit 1
    ;;
esac
