import json
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.server
def test_on_real_servers_memory_fixes_a_repeat_first_time_and_withholds_on_a_new_fault(tmp_path):
    """The short version. Its faults are those whose outcome does not depend on how fast the machine is."""
    output = tmp_path / "lab"
    words = "--rounds", "2", "--faults", "leak", "stopped", "--unseen", "read-only", "--output", output
    done = subprocess.run([sys.executable, "-m", "tests.lab", *words], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = json.loads((output / "results.json").read_text())
    on, off = results["on"], results["off"]

    assert [each["decision"] for each in on] == ["withheld"] * 2 + ["recommend"] * 2 + ["withheld"], done.stderr
    assert [each["decision"] for each in off] == ["withheld"] * 5
    for repeat in on[2:4]:
        assert [(one["advised"], one["worked"]) for one in repeat["tries"]] == [(True, True)], done.stderr
        assert repeat["predicted_seconds"]
    for results in (on, off):
        assert {(each["fault"], one["action"]) for each in results for one in each["tries"] if one["worked"]} == {
            ("leak", "roll-back"),
            ("stopped", "restart-pricing"),
        }, done.stderr
    assert "| Recovered by the first fix | 2 (100%) |" in done.stdout
