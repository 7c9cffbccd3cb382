"""Picks the atoms of a 2-D material out of a 3-D structure. Needs ASE. Saves atoms.png."""

import argparse
from typing import Any

import ase.build
import ase.io
import lowdim
import numpy as np
from matplotlib import pyplot as plt


def build() -> Any:
    """Graphene, a nanotube, a carbon chain and a block of copper, tilted and warm."""
    sheet = ase.build.graphene(size=(14, 14, 1))
    sheet.rotate(90, "x")
    tube = ase.build.nanotube(10, 10, length=12)
    chain = ase.Atoms("C24", [(0, 0, 1.3 * i) for i in range(24)])
    block = ase.build.bulk("Cu", cubic=True).repeat(4)
    structure = ase.Atoms()
    for part, x in zip((sheet, tube, chain, block), (0, 40, 60, 80), strict=True):
        part.rotate(15, (1, 0.3, 0))
        part.translate((x, 0, 0) - part.positions.mean(0))
        structure += part
    structure.rattle(0.05, seed=0)
    return structure


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("structure", nargs="?", help="any file that ASE reads; by default one is built")
path = parser.parse_args().structure
atoms: Any = ase.io.read(path) if path else build()

model = lowdim.LocalPCA(cell=atoms.cell[:] * atoms.pbc[:, None])
dimensions = model.fit_predict(atoms.positions)
kinds = np.array(["isolated", "chain", "sheet", "bulk"])[dimensions]
print(f"radius {model.radius_:.2f} Å")
for kind in np.unique(kinds):
    print(f"{kind}: {atoms[kinds == kind].get_chemical_formula()}")
ase.io.write("sheets.xyz", atoms[dimensions == 2])

figure, ax = plt.subplots(figsize=(11, 4), layout="constrained")
view = atoms.positions[:, [0, 2]]
lowdim.plot.embedding(view, kinds, ax=ax).set_aspect("equal")
figure.savefig("atoms.png", dpi=90)
