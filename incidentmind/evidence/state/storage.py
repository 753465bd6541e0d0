"""Claims that are not bound, and why no volume fits them."""

from incidentmind.evidence.state.findings import Findings
from incidentmind.evidence.state.objects import Cluster, Resource
from incidentmind.evidence.state.values import quantity
from incidentmind.model.evidence import Level

_NO_PROVISIONER = "kubernetes.io/no-provisioner"


def check_volume(volume: Resource, findings: Findings) -> None:
    if (status := volume.get("Status")) in ("Released", "Failed"):
        level = Level.INFO if status == "Released" else Level.WARNING
        findings.add(level, volume.place, volume, f"volume {{}} is {status}", volume.name)


def check_claim(claim: Resource, cluster: Cluster, findings: Findings) -> None:
    status = claim.get("Status").partition(" ")[0]
    if status not in ("Pending", "Lost", "Terminating"):
        return
    findings.add(Level.ERROR, claim.place, claim, f"claim {{}} is {status}", claim.name)
    if status != "Pending":
        return
    wanted = claim.get("StorageClass")
    if wanted and cluster.lacks("storageclass", wanted, ""):
        volumes = cluster.all("persistentvolume")
        if not any(volume.get("StorageClass") == wanted for volume in volumes):
            what = "claim {} asks for storage class {}, which does not exist"
            findings.add(Level.FATAL, claim.place, claim, what, claim.name, wanted)
            return
    storage_class = cluster.find("storageclass", wanted)
    if not storage_class or storage_class.get("Provisioner") == _NO_PROVISIONER:
        _explain(claim, cluster.all("persistentvolume"), findings)


def _explain(claim: Resource, volumes: list[Resource], findings: Findings) -> None:
    named = [volume for volume in volumes if volume.name == claim.get("Volume")]
    free = [volume for volume in volumes if volume.get("Status") == "Available"]
    alike = [volume for volume in volumes if volume.get("StorageClass") == claim.get("StorageClass")]
    for volume in named or [volume for volume in free if volume in alike] or free or alike:
        for what, *values in _misfits(claim, volume):
            findings.add(
                Level.WARNING,
                claim.place,
                volume,
                f"volume {{}} for claim {{}} {what}",
                volume.name,
                claim.name,
                *values,
            )


def _misfits(claim: Resource, volume: Resource) -> list[tuple[str, ...]]:
    if volume.get("Status") != "Available":
        return [("is already bound to {}", volume.get("Claim"))]
    if volume.get("StorageClass") != claim.get("StorageClass"):
        return [("has another storage class, {}", volume.get("StorageClass") or "none")]
    capacity, modes = volume.get("Capacity"), volume.get("Access Modes")
    if (quantity(claim.get("Capacity")) or 0) > (quantity(capacity) or 0):
        return [("has too little capacity, {}", capacity)]
    # kubectl does not print what a pending claim asks for, so name what the volume would have to match.
    found: list[tuple[str, ...]] = [("is free, so its capacity {} or access mode {} may not fit", capacity, modes)]
    if modes == "ROX":
        found.append(("has a read-only access mode",))
    if labels := volume.fields["Labels"].values:
        found.append(("has the labels {}, which the claim's selector may not match", ",".join(labels)))
    return found
