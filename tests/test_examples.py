"""The manual's examples run, and its snippets and links are true."""

import os
import re
import textwrap
from importlib.metadata import version

import ase.build
import numpy as np
import pytest
from helpers import ROOT, run_python
from matplotlib.image import imread
from packaging.version import Version

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXPECTED = {
    "tour": r"Digits +t-SNE.*Digits +UMAP",
    "topics": r"\n[1-9]\d topics in .* modules 0\.[3-9]",
    "eigenvectors": r"\[2 2 0\].*: True.*agree: True",
    "compress_digits": "29 of 64 components",
    "atoms": r"bulk: Cu256.*chain: C[2-5]\d.*sheet: C8[4-7]\d",
    "kernels": r"best accuracy: 9\d",
    "swiss_roll": r"Isomap leaves 0\.\d%",
    "atlas": r"perplexity=30: order of distances 0\.[56].*200\]: order of distances 0\.[7-9]",
    "single_cells": r"(9[5-9]|100)\.\d% of new cells",
    "with_scanpy": r"found 100\.0% .*(9[0-9]|100)\.\d% of the graph's weight",
}


def run_example(name, folder, *arguments):
    env = os.environ | {"MPLBACKEND": "Agg", "PYTHONUTF8": "1"}
    # Compiling scanpy's own functions takes a minute. From 1.13 they run in no other way.
    if Version(version("scanpy")) < Version("1.13"):
        env["NUMBA_DISABLE_JIT"] = "1"
    printed = run_python(ROOT / f"docs/examples/{name}.py", *arguments, cwd=folder, env=env).stdout
    assert imread(folder / f"{name}.png").std() > 0
    return printed


@pytest.mark.parametrize("name", EXPECTED)
def test_example(name, tmp_path):
    assert re.search(EXPECTED[name], run_example(name, tmp_path), re.DOTALL)


def test_eigenfaces_on_generated_pictures(tmp_path, rng):
    people = np.arange(400) // 10
    np.savez(
        tmp_path / "faces.npz",
        X=rng.random((40, 144))[people] + 0.3 * rng.random((400, 144)),
        y=people,
    )
    assert "recognised 100.0%" in run_example("eigenfaces", tmp_path, "faces.npz")


def test_atoms_from_a_periodic_file(tmp_path):
    ase.build.graphene(size=(3, 3, 1), vacuum=8).write(tmp_path / "in.xyz")
    assert run_example("atoms", tmp_path, "in.xyz").endswith("sheet: C18\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_cpp_snippets_are_compiled(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#\s]+)[)#]", text):
        assert (page.parent / target).exists(), target
    compiled = "".join(path.read_text() for path in (ROOT / "docs/examples/embed").iterdir())
    for snippet in re.findall(r"```(?:cpp|cmake)\n(.*?)```", text, re.DOTALL):
        assert all(line.strip() in compiled for line in textwrap.dedent(snippet).splitlines()), (
            snippet
        )
