"""Eigenvectors, the SVD, and why PCA is both. Saves eigenvectors.png."""

import lowdim
import numpy as np
from lowdim.linalg import eig, eigh, svd
from matplotlib import pyplot as plt

A = np.array([[2, 0, -2], [1, 1, -2], [0, 0, 1]])
print("A stretches (1, 1, 0) to", A @ [1, 1, 0])
values, P = eig(A)
print("eigenvalues:", values)
print("A = P diag(eigenvalues) P^-1:", np.allclose(P * values @ np.linalg.inv(P), A))

# Any matrix rotates, scales along the axes, and rotates again.
U, s, Vt = svd([[1.6, 0.9], [0.2, 0.9]])
if np.linalg.det(U) < 0:  # a pair of reflections would do too, but is harder to follow
    U[:, 1], Vt[1] = -U[:, 1], -Vt[1]
steps = {
    "start": np.eye(2),
    "rotate: Vᵀ": Vt,
    "scale: S Vᵀ": np.diag(s) @ Vt,
    "rotate: U S Vᵀ": U * s @ Vt,
}
angles = np.linspace(0, 2 * np.pi, 100)
figure, axes = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
for ax, (title, M) in zip(axes, steps.items(), strict=True):
    ax.plot(*(M @ [np.cos(angles), np.sin(angles)]), color="0.4")
    for (x, y), colour in zip((M @ Vt.T).T, ("C0", "C1"), strict=True):
        ax.arrow(0, 0, x, y, color=colour, width=0.03, length_includes_head=True)
    ax.set(title=title, aspect="equal", xlim=(-2.1, 2.1), ylim=(-2.1, 2.1))
figure.savefig("eigenvectors.png", dpi=90)

X = np.random.default_rng(0).normal(size=(500, 3)) @ A
variances, directions = eigh(np.cov(X.T))
_, s, Vt = svd(X - X.mean(0))
pca = lowdim.PCA().fit(X)
same_values = np.allclose([variances, s**2 / (len(X) - 1)], pca.explained_variance_)
same_axes = np.allclose(np.abs([directions.T, Vt]), np.abs(pca.components_))
print("PCA by covariance and by SVD agree:", same_values and same_axes)
