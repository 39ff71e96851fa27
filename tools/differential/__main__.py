"""Evaluate generated expressions here and in Terraform, and print every one on which the two differ.

    eval "$(tools/peers DIR)"
    .venv/bin/python tools/differential --seed 1 --count 5000

Compared: value, type, sensitivity, whether the result is known at plan time, and whether it is an error.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from answers import CRASHED, ask_groundwork, ask_terraform
from generator import expressions

BATCH_SIZE = 500


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the same seed gives the same expressions")
    add("--count", type=int, default=5000, help="how many distinct expressions to generate")
    add("--only", type=re.compile, default="", metavar="PATTERN", help="keep expressions that match")
    add("--file", type=Path, help="compare this file's expressions, one a line, and generate none")
    add("--terraform", default="terraform", metavar="PROGRAM")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    if options.file:
        chosen = [line for line in options.file.read_text(encoding="utf-8").split("\n") if line]
    else:
        chosen = list(islice(expressions(options.seed, options.only), options.count))
    outcomes: Counter[str] = Counter()
    differences = 0
    for start in range(0, len(chosen), BATCH_SIZE):
        batch = chosen[start : start + BATCH_SIZE]
        for source, theirs in zip(batch, ask_terraform(options.terraform, batch), strict=True):
            ours = ask_groundwork(source)
            outcomes[theirs.outcome] += 1
            if ours != theirs and (theirs != CRASHED or ours.outcome == CRASHED.outcome):
                differences += 1
                print(f"{source}\n  terraform  {theirs}\n  groundwork {ours}", flush=True)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    print(f"{len(chosen)} expressions (in Terraform: {tally}), {differences} differences")
    return 1 if differences or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
