import json

import numpy as np
from helpers import ROOT, run_python
from matplotlib.image import imread


def test_a_race_reports_a_table_json_and_a_plot(tmp_path):
    table = run_python(
        ROOT / "bench/race.py", "isomap", "--sizes", 300, 600, "--repeats", 1, "--out", tmp_path
    ).stdout
    results = json.loads((tmp_path / "race.json").read_text())
    assert [(r["rows"], r["contender"]) for r in results] == [
        (n, who) for n in (300, 600) for who in ("scikit-learn", "lowdim")
    ]
    assert all(
        r["quality"]["degrees off"] < 1e-6 and f"{r['seconds']:.3f}" in table for r in results
    )
    assert imread(tmp_path / "race.png").std() > 0


def test_a_race_measures_memory_that_is_freed_before_the_fit_ends(tmp_path):
    options = ("--sizes", 5000, "--repeats", 1, "--only", "lowdim", "--out", tmp_path)
    run_python(ROOT / "bench/race.py", "kpca", *options)
    (result,) = json.loads((tmp_path / "race.json").read_text())
    triangle = 8 * 5000**2 / 2 / 2**20
    assert 0.9 * triangle < result["memory_mb"] < 1.5 * triangle


def test_the_neighbour_graph_sparse_counts_and_umap_can_be_raced(tmp_path):
    options = ("--sizes", 300, "--repeats", 1, "--only", "lowdim", "--out", tmp_path)
    run_python(ROOT / "bench/race.py", "knn", "lsa", "umap-topics", *options)
    graph, counts, umap = json.loads((tmp_path / "race.json").read_text())
    assert graph["quality"] == {"recall": 1} and counts["rows"] == 300
    assert min(umap["quality"]["neighbor recall"], umap["quality"]["distance order"]) > 0.5


def test_phases_on_a_folder_of_images(tmp_path):
    np.savez(
        tmp_path / "mnist.npz", X=np.random.default_rng(0).integers(0, 256, (900, 784), np.uint8)
    )
    report = run_python(
        ROOT / "bench/phases.py", "pca", "--data", "mnist", "--data-dir", tmp_path
    ).stdout
    assert "pca on 900 x 784" in report
    assert all(phase in report for phase in ("means", "covariance", "eigenvectors", "projection"))


def test_serving_times_every_model_that_places_rows():
    lines = run_python(ROOT / "bench/serving.py", "--rows", 120, "--cols", 4).stdout.splitlines()
    times = {line.split()[0]: [float(line.split()[i]) for i in (-4, -2)] for line in lines[1:]}
    assert len(times) == 9
    assert all(ours > 0 for ours, _ in times.values())
    assert times["Isomap"][1] > 0
    assert np.isnan(times["TSNE"][1])


def test_the_sweep_times_both_sides_and_marks_what_scikit_learn_refuses():
    report = run_python(
        ROOT / "bench/sweep.py", "LinearEmbedding", "sparse-1", "--scale", 0.1
    ).stdout
    assert report.startswith("LocallyLinearEmbedding 100x2000 sparse-1%")
    assert "nan ms" in report and "in 0 cases" in report
    words = run_python(ROOT / "bench/sweep.py", "stream", "x100 ").stdout.split()
    assert float(words[4]) > 0 and float(words[6]) > 0
