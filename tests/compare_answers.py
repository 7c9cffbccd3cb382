"""Holds what core_tests printed on one target against another's: compare_answers.py FILE FILE."""

import math
import sys
from pathlib import Path


def answers(text):
    """For each name, its tolerance and its sums."""
    fields = (line.split(": ") for line in text.splitlines() if line.startswith("answer: "))
    return {name: [float(word) for word in numbers.split()] for _, name, numbers in fields}


def disagreements(expected_text, actual_text):
    expected, actual = answers(expected_text), answers(actual_text)
    if not expected or expected.keys() != actual.keys():
        return [f"{len(actual)} answers in place of {len(expected)}"]
    found = []
    for name, (tolerance, *sums) in expected.items():
        error = math.dist(sums, actual[name][1:]) / math.hypot(*sums)
        if not error <= tolerance:
            found.append(f"{name}: off by {error:.1e}, past {tolerance:.0e}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(disagreements(*(Path(name).read_text() for name in sys.argv[1:]))) or None)
