#!/usr/bin/env bash
# The first step of a runbook: triage an alert, then either print the proven fix or ask for a person.
# Usage: runbook.sh ALERT_FILE LOG_PATH
set -euo pipefail

incidentmind investigate --alert "$1" --logs "$2" --json | python3 -c '
import json, sys

report = json.load(sys.stdin)
print(report["incident"]["id"], report["urgency"], report["summary"])
if report["decision"] == "recommend":
    fix = report["fixes"][0]
    print("Proven fix:", fix["text"], "on", ", ".join(fix["incidents"]))
else:
    print("No proven fix. Page a person.")
for skipped in report["skipped"]:
    print("Do not try:", skipped["text"])
'
