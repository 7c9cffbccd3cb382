"""The rules of the source tree that docs/architecture.md states."""

import ast
import re

import pytest
from helpers import ROOT
from write_stub import STUB, stub

LAYERS = [
    "support",
    "dense",
    "sparse",
    "axes",
    "pairwise",
    "neighbors",
    "graph",
    "spectral",
    "layout",
    "methods",
]
INCLUDE = ROOT / "cpp/include"
FILES = sorted(INCLUDE.rglob("*.?pp"))
PUBLIC = sorted((INCLUDE / "lowdim").glob("*.hpp"))


def included_by(file):
    return [INCLUDE / name for name in re.findall(r'#include "(lowdim/.*)"', file.read_text())]


def reached_from(file, follow=lambda file: True):
    reached, pending = set(), [file]
    while pending:
        if (current := pending.pop()) not in reached:
            reached.add(current)
            pending += filter(follow, included_by(current))
    return reached


def test_a_folder_includes_only_from_those_below_it():
    for file in set(FILES) - set(PUBLIC):
        used = [other.parent.name for other in included_by(file) if other not in PUBLIC]
        assert all(LAYERS.index(layer) <= LAYERS.index(file.parent.name) for layer in used), file


@pytest.mark.parametrize("header", PUBLIC, ids=lambda header: header.name)
def test_a_public_header_brings_in_all_the_definitions_that_it_needs(header):
    reached = reached_from(header)
    needed = {file.with_suffix(".ipp") for file in reached if file not in PUBLIC}
    assert {file for file in needed if file.exists()} <= reached


def test_the_declarations_need_only_the_lowest_layer():
    declarations = reached_from(INCLUDE / "lowdim/lowdim.hpp", lambda file: file.suffix == ".hpp")
    assert set(PUBLIC) <= declarations
    assert {file.parent.name for file in declarations} == {"lowdim", "support"}


def test_the_target_compiles_each_definition_once():
    compiled = [
        file
        for source in (ROOT / "cpp/src").iterdir()
        for file in reached_from(source, lambda file: file.suffix == ".ipp")
        if file != source
    ]
    assert sorted(compiled) == [file for file in FILES if file.suffix == ".ipp"]


def test_there_is_one_parallel_loop():
    assert [file.name for file in FILES if "#pragma omp" in file.read_text()] == ["parallel.ipp"]


def code_of(file):
    return re.sub(r'//.*|"[^"\n]*"', "", file.read_text())


@pytest.mark.parametrize(
    "pattern",
    [
        r"\b(near|far|small|hyper|interface|pascal|IN|OUT)\b",
        r"cwiseSqrt|\.r?sqrt\(\)|wise\(\)\.norm\(",
        r"Eigen::MatrixX[df<]",
    ],
    ids=["macros of windows.h", "roots that Eigen estimates", "Eigen's default order"],
)
def test_the_core_avoids_what_breaks_on_other_targets(pattern):
    assert [file.name for file in FILES if re.search(pattern, code_of(file))] == []


def test_the_stub_is_the_modules():
    """If this fails, run tests/write_stub.py."""
    assert ast.dump(ast.parse(STUB.read_text())) == ast.dump(ast.parse(stub()))
