"""Copies a set of cases with every place renamed and the order shuffled, to show that neither carries the score.

Run `python -m tests.benchmark.scramble CASES_FOLDER NEW_FOLDER`, and then `incidentmind eval NEW_FOLDER`.
"""

import gzip
import json
import random
import re
import sys
from pathlib import Path


def places_in(folder, cases):
    places = {case["truth"]["service"] for case in cases}
    places.update(Path(log).name.partition(".")[0] for case in cases for log in case["logs"] if ".log" in log)
    for topology in {case["topology"] for case in cases} - {None}:
        places.update(place for edge in json.loads((folder / topology).read_text())["edges"] for place in edge)
    return places


def scramble(folder, target, seed=1):
    rng = random.Random(seed)
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
    rng.shuffle(cases)
    places = sorted(places_in(folder, cases), key=lambda place: (-len(place), place))
    names = {place: "".join(rng.choice("bdgkmprtvz") + rng.choice("aeiou") for _ in range(4)) for place in places}
    any_place = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, places))})(?![A-Za-z0-9])")

    def renamed(text):
        return any_place.sub(lambda found: names[found[0]], text)

    for path in {path for case in cases for path in (*case["logs"], *case["metrics"], case["topology"]) if path}:
        copy, open_ = target / renamed(path), gzip.open if path.endswith(".gz") else open
        copy.parent.mkdir(parents=True, exist_ok=True)
        with open_(folder / path, "rt", errors="replace") as old, open_(copy, "wt") as new:
            new.write(renamed(old.read()))
    (target / "cases.jsonl").write_text("".join(renamed(json.dumps(case)) + "\n" for case in cases))


if __name__ == "__main__":
    scramble(Path(sys.argv[1]), Path(sys.argv[2]))
