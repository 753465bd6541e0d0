"""The names that Kubernetes generates."""

import re

MAX_NAME_LENGTH = 253

_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"  # generated names avoid vowels and look-alike digits
_SUFFIX = (
    rf"-(?:(?:{_RANDOM}{{6,10}}|(?=[a-f]{{0,9}}\d)[0-9a-f]{{5,10}}|(?=(?:[a-z]{{0,3}}\d){{2}})[0-9a-z]{{8,10}})"
    rf"-[a-z0-9]{{5}}|(?!https){_RANDOM}{{5}}|0|[1-9]\d{{0,2}})$"
)


def workload_of(pod_name: str) -> str:
    """The Deployment, StatefulSet, DaemonSet or Job that a pod of this name would belong to."""
    return re.sub(_SUFFIX, "", pod_name) or pod_name
