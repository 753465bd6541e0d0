#!/usr/bin/env bash
# A CI smoke check: fail the build unless the logs of a fresh deployment are healthy.
# Usage: smoke-check.sh LOG_PATH
# Exits 0 when healthy, 3 when something is wrong, and 2 when the logs cannot be read.
set -euo pipefail

exec incidentmind investigate --logs "$1" --dry-run --no-llm --fail-on unhealthy
