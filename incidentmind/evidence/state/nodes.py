"""Nodes that are down, under pressure or closed to new pods."""

import re

from incidentmind.evidence.state.findings import Findings
from incidentmind.evidence.state.objects import Resource
from incidentmind.model.evidence import Level

_AUTOMATIC_TAINTS = ("node.kubernetes.io/", "node-role.kubernetes.io/")


def _conditions(node: Resource) -> dict[str, tuple[str, str]]:
    """Each condition's status, and its reason with the message."""
    rows = (re.match(r"\s*+(\w++)\s++(True|False|Unknown)\b(.*)", line) for line in node.fields["Conditions"].lines)
    return {row[1]: (row[2], re.split(r"[+-]\d{4}\s", row[3])[-1].strip()) for row in rows if row}


def is_down(node: Resource) -> bool:
    status, _ = _conditions(node).get("Ready", ("True", ""))
    return status != "True" or node.column("STATUS").startswith(("NotReady", "Unknown"))


def pressures(node: Resource) -> list[str]:
    bad = r"Pressure|Unavailable|Deadlock|Readonly|Problem|Unhealthy"
    return [name for name, (status, _) in _conditions(node).items() if status == "True" and re.search(bad, name)]


def check_node(node: Resource, findings: Findings) -> None:
    name = node.name
    if is_down(node):
        findings.add(Level.FATAL, name, node, "node {} is NotReady", name)
        status, why = _conditions(node).get("Ready", ("True", ""))
        if status != "True" and why:
            findings.add(Level.ERROR, name, node, "node {} reports", name, quote=why)
    for pressure in pressures(node):
        findings.add(Level.FATAL, name, node, f"node {{}} has {pressure}", name)
    is_control_plane = re.search("master|control-plane", node.get("Roles"))
    if "SchedulingDisabled" in node.column("STATUS") or node.fields["Unschedulable"].value == "true":
        level, role = (Level.INFO, "control-plane") if is_control_plane else (Level.WARNING, "worker")
        findings.add(level, name, node, f"{role} node {{}} is cordoned (SchedulingDisabled)", name)
    for taint in node.fields["Taints"].values:
        if not is_control_plane and not taint.startswith(_AUTOMATIC_TAINTS) and "PreferNoSchedule" not in taint:
            findings.add(Level.WARNING, name, node, "worker node {} has the taint {}", name, taint)
