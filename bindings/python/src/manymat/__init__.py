"""Linear algebra on large batches of small matrices, on CPUs and NVIDIA GPUs.

The last two axes of an array are a matrix, and the others broadcast. Functions take arrays of NumPy, PyTorch, CuPy and
JAX, or an Array, and return the same kind. Those with a name from numpy.linalg have its arguments. All take:

    check=True          Wait, and raise FlaggedError if a matrix is singular, not finite, or fails otherwise.
                        With False, return (result, status), and on a GPU do not wait.
    device=None         Where host arrays are computed: "cpu", "cuda", "cuda:N" or a Device. By default, the fastest.
    out=None            The array, or a tuple of arrays, to write to. It may be an input.
    reproducible=False  Give the same bits on every device.
    orders=None         An Orders, for packed matrices whose orders differ.
"""

from numpy.linalg import LinAlgError

from . import _native
from ._banded import Pattern, bandsolve, sparsesolve, tridiag
from ._call import Controls
from ._device import Array, Device
from ._errors import FlaggedError, NoGPUError, Status
from ._fits import fit, lstsq, pinv, qr
from ._mixed import Orders
from ._products import cov, covinv, matmul
from ._results import (
    ConditionedResult,
    EighResult,
    EigResult,
    FitResult,
    LeftEigResult,
    LstsqResult,
    LUResult,
    QRResult,
    SchurResult,
    SlogdetResult,
    SVDResult,
)
from ._spectra import eig, eigh, eigvals, eigvalsh, schur, svd, svdvals
from ._systems import cholesky, cholinv, cholsolve, det, inv, lu, lusolve, slogdet, solve, spdinv, spdsolve, trisolve

chol = cholesky

__version__ = "{}.{}".format(*divmod(_native.version(), 1000))
__all__ = [name for name in dir() if not name.startswith("_")]
