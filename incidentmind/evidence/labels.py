"""What the labels of an alert or a series say about the service that it belongs to."""

import re
from collections.abc import Mapping

# Best first, spelled as `label_key` gives them.
SERVICE_LABELS = (
    *("service", "service_name", "servicename", "svc", "kube_service", "app", "application", "app_name"),
    *("app_kubernetes_io_name", "k8s_app", "deployment", "kube_deployment", "statefulset", "daemonset", "cronjob"),
    *("workload", "destination_workload", "destination_service_name", "component"),
    *("pod", "pod_name", "kubernetes_pod_name", "container", "container_name", "job"),
)

# Scrapers and exporters put their own name on what they report about others.
_COLLECTOR = (
    r"kubernetes-|kube-state-metrics|kube-prometheus|(?:kubelet|cadvisor|node|blackbox|pushgateway|federate|POD)$"
    r"|.{0,80}(?:[-_]exporter|kube-state-metrics|-kubelet)\b"
)
# Kubernetes draws generated suffixes from consonants and digits, so that they never spell a word.
_GENERATED = (
    r"(?:-[bcdfghj-np-tv-z2-9]{8,10}|-\d{8,10})?-[bcdfghj-np-tv-xz24-9]{5}$|-[0-9a-f]{8,10}(?:-\w{5})?$|-\d{1,3}$"
)


def label_key(name: str) -> str:
    """A label's or a column's name, whatever its case and punctuation: `Started At` is `started_at`."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def service_label(labels: Mapping[str, str]) -> tuple[str, str] | tuple[None, None]:
    """The label that names the service, and that service."""
    names = {label_key(name): name for name, value in labels.items() if value}
    for key in SERVICE_LABELS:
        name = names.get(key)
        if name and not re.match(_COLLECTOR, labels[name]):
            return name, workload_of(labels[name]) if "pod" in key else labels[name]
    return None, None


def workload_of(name: str, kind: str = "pod") -> str:
    """A Kubernetes object's name without its generated suffix, where its kind has one."""
    return (kind in ("pod", "replicaset", "job") and re.sub(_GENERATED, "", name, count=1)) or name
