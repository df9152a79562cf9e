"""Checks the files named ours* in the working directory, and writes those named theirs*."""
import gzip
import numpy as np
import scipy.io
import scipy.sparse as sp

real = np.arange(1, 13).reshape(2, 2, 3) / 4
cplx = real * (1 - 2j)
sparse = np.array([[0, 1.5, 0, 0], [-2, 0, 0, 3]])


def same(got, want):
    assert got.dtype == want.dtype and np.array_equal(got, want), (got, want)


named = {"real": real, "single": real.astype("f4"), "cplx": cplx, "whole": np.arange(3, dtype="i4").reshape(1, 3, 1)}
for name, want in named.items():
    same(np.load("ours.npz")[name], want)
    same(scipy.io.loadmat("ours.mat")[name], np.moveaxis(want, 0, -1))
same(np.load("ours.npy"), cplx)
same(np.loadtxt("ours.csv", delimiter=",", dtype=complex), cplx.reshape(4, 3))
same(np.loadtxt("ours.txt.gz"), real.reshape(4, 3))
same(scipy.io.mmread("ours.mtx.gz"), cplx[0])
same(scipy.io.mmread("ours_sparse.mtx").toarray(), sparse * 1j)
same(sp.load_npz("ours_sparse.npz").toarray(), sparse * 1j)
same(scipy.io.loadmat("ours_sparse.mat")["a"].toarray(), sparse * 1j)

np.save("theirs_real_half.npy", real.astype(">f2"))
with open("theirs_cplx_v3.npy", "wb") as file:
    np.lib.format.write_array(file, np.asfortranarray(cplx), version=(3, 0))
np.savez_compressed("theirs_real.npz", real)
np.savetxt("theirs_first.csv", cplx[0], delimiter=",", header="a,b,c")
with gzip.open("theirs_first.mtx.gz", "wb") as file:
    scipy.io.mmwrite(file, cplx[0])
scipy.io.savemat("theirs_first_v4.mat", {"note": "text", "z": cplx[0]}, format="4")
for compress in (False, True):
    scipy.io.savemat(f"theirs_cplx_{compress}.mat", {"s": {"f": 1}, "z": np.moveaxis(cplx, 0, -1)}, do_compression=compress)
matrix = sp.coo_matrix(sparse * 1j)
for layout in ("csr", "csc", "coo", "dia"):
    sp.save_npz(f"theirs_sparse_{layout}.npz", matrix.asformat(layout))
sp.save_npz("theirs_sparse_bsr.npz", matrix.tobsr((2, 2)))
scipy.io.mmwrite("theirs_sparse.mtx", matrix)
for version in "45":
    scipy.io.savemat(f"theirs_sparse_v{version}.mat", {"s": matrix}, format=version)
