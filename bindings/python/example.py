"""Solves many small systems, handles the one that is singular, and keeps a batch on a device between calls."""

import numpy as np

import manymat

rng = np.random.default_rng(1)
a = rng.standard_normal((10_000, 6, 6))
b = rng.standard_normal((10_000, 6))
a[7] = 0

try:
    x = manymat.solve(a, b, vector=True)
except manymat.FlaggedError as error:
    print(error)
    x = error.result  # It is valid for all other matrices.
    a[error.indices] = np.eye(6)
np.testing.assert_allclose(np.einsum("kij,kj->ki", a[8:], x[8:]), b[8:], atol=1e-8)

try:
    device = manymat.Device("cuda")
except manymat.NoGPUError:
    device = manymat.Device("cpu")
kept = device.array(a[:100])
gram = manymat.matmul(kept, kept, trans_a="T")
values, vectors = manymat.eigh(gram)
np.testing.assert_allclose(values.numpy(), np.linalg.svd(a[:100], compute_uv=False)[:, ::-1] ** 2, atol=1e-12)
print(values)
