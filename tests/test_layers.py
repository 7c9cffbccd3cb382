"""The rules of the source tree that docs/architecture.md states."""

import re

from helpers import ROOT

LAYERS = ["support", "linalg", "pairwise", "neighbors", "graph", "layout", "methods", "lowdim"]
HEADERS = sorted((ROOT / "cpp/include").rglob("*.hpp"))


def test_a_folder_includes_only_from_those_below_it():
    for header in HEADERS:
        used = re.findall(r'#include "lowdim/(\w+)/', header.read_text())
        assert all(LAYERS.index(layer) <= LAYERS.index(header.parent.name) for layer in used), (
            header
        )


def test_there_is_one_parallel_loop():

    assert [h.name for h in HEADERS if "#pragma omp" in h.read_text()] == ["parallel.hpp"]
