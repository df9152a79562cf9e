"""Every kind of array: results, errors, outputs, layouts and streams."""

import copy
import pickle
import tracemalloc
from typing import Any, assert_type

import numpy as np
import pytest
from conftest import Convert, Random, library, of_jax, of_torch, own, to_numpy
from numpy.typing import NDArray

import manymat


def test_results_are_of_the_same_kind(convert: Convert, double: Random) -> None:
    a, b = double.regular(2, 1, 3, 3), double(4, 3, 1)
    given = convert(a)
    x = manymat.inv(given)
    assert (type(x), x.device) == (type(given), given.device)
    double.same(x, np.linalg.inv(a))
    double.same(manymat.solve(given, convert(b)), np.linalg.solve(a, b))
    double.same(manymat.solve(given, b), np.linalg.solve(a, b))
    double.same(manymat.inv(convert(np.tri(3, dtype=np.int32))), np.linalg.inv(np.tri(3)))
    assert manymat.inv(convert(a[:0])).shape == (0, 1, 3, 3)


def test_results_of_several_steps(convert: Convert, double: Random) -> None:
    b = double(3)
    for a in (double(3, 0), double(3, 2)):
        for got, want in zip(manymat.lstsq(convert(a), convert(b)), np.linalg.lstsq(a, b), strict=True):
            double.same(got, want)
    double.same(manymat.qr(convert(a[:, :0]), "complete").Q, np.eye(3))
    double.same(manymat.pinv(convert(np.stack([a, a])), [0.99, 0]), np.linalg.pinv([a, a], [0.99, 0]))
    (u, s, vh), _ = manymat.svd(convert(a), check=False)
    u, s, vh = map(to_numpy, (u, s, vh))
    double.same(u.T @ u, np.eye(3))
    double.same(u[:, :2] * s @ vh, a)


def test_work_that_visits_the_cpu(convert: Convert, double: Random) -> None:
    a = double(2, 1100, 2)
    a[1, 0, 0] = np.inf
    s, status = manymat.svdvals(convert(a), check=False)
    double.same(to_numpy(s)[0], np.linalg.svdvals(a[0]))
    assert list(to_numpy(status)) == [0, 3]


def test_flagged_matrices(convert: Convert, double: Random) -> None:
    a = double.regular(2, 3, 3, 3)
    a[0, 1, :, 2], a[1, 2, 0, 0] = 0, np.nan
    with pytest.raises(manymat.FlaggedError, match="2 of 6 matrices") as caught:
        manymat.inv(convert(a))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (list(error.indices), list(error.steps)) == ([1, 5], [2, -1])
    assert list(error.status) == [manymat.Status.SINGULAR, manymat.Status.NON_FINITE]
    x, status = manymat.inv(convert(a), check=False)
    assert type(status) is type(x)
    assert to_numpy(status).tolist() == [[0, 1, 0], [0, 0, 3]]
    for result in map(to_numpy, (x, error.result)):
        assert np.isnan(result[0, 1]).all()
        double.same(result[1, :2], np.linalg.inv(a[1, :2]))


def test_in_place(convert: Convert, double: Random) -> None:
    a = double.regular(5, 3, 3)
    x = convert(a)
    if "jax" in type(x).__module__:
        with pytest.raises(ValueError, match="out cannot be"):
            manymat.inv(x, out=x)
        return
    assert manymat.inv(x, out=x) is x
    double.same(x, np.linalg.inv(a))
    with pytest.raises(ValueError, match=r"must have float64 and \(5, 3, 3\)"):
        manymat.inv(x, out=convert(a[1:]))


def test_strides_need_no_copy(double: Random) -> None:
    a = double.regular(20_000, 3, 3)
    for view in (a[::-2], a.swapaxes(1, 2), a.reshape(100, 200, 3, 3)[:, ::2], np.broadcast_to(a[0], a.shape)):
        out = np.empty(view.shape)
        tracemalloc.start()
        manymat.inv(view, out=out)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < out.nbytes / 10
        double.same(out, np.linalg.inv(view))


def test_awkward_layouts(double: Random) -> None:
    a = double.regular(4, 5, 3, 3)
    records = np.zeros(a.shape, [("tag", "i1"), ("value", "f8")])
    records["value"] = a
    for view in (a[:, :3], a.swapaxes(0, 1), np.asfortranarray(a), records["value"]):
        double.same(manymat.inv(view), np.linalg.inv(view))


def test_refusals() -> None:
    a: Any = np.eye(3)
    with pytest.raises(TypeError, match="not supported"):
        manymat.inv(a.astype(np.longdouble))
    with pytest.raises(TypeError, match="'chek'"):
        manymat.inv(a, chek=False)  # type: ignore[call-overload]
    with pytest.raises(TypeError, match="one number"):
        manymat.lstsq(a, a, a[0])
    with pytest.raises(ValueError, match="do not broadcast"):
        manymat.solve([a, a], [a, a, a])
    with pytest.raises(ValueError, match="overlaps"):
        manymat.inv(a, out=a.T)
    with pytest.raises(ValueError, match="can be written"):
        manymat.inv(a, out=np.broadcast_to(a, a.shape))
    with pytest.raises(ValueError, match="unknown device"):
        manymat.inv(a, device="tpu")
    with pytest.raises(manymat.NoGPUError):
        manymat.Device("cuda:999")
    with pytest.raises(ValueError, match="only NumPy's arrays mix"):
        manymat.solve(of_torch("cpu")(a), own("cpu")(a))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_own_arrays(device: str, double: Random) -> None:
    a = double.regular(5, 3, 3)
    kept = own(device)(a)
    twin = copy.copy(kept)
    manymat.inv(kept, out=kept, check=False)
    kept.device.synchronize()
    double.same(twin, a)
    double.same(kept, manymat.inv(a, device=kept.device))
    np.testing.assert_array_equal(manymat.inv(twin, reproducible=True), manymat.inv(a, reproducible=True))


def test_gradients_are_refused() -> None:
    torch = library("torch")
    a = torch.eye(3)
    with pytest.raises(ValueError, match="tracks gradients"):
        manymat.solve(a, a.clone().requires_grad_())
    with pytest.raises(ValueError, match="tracks gradients"):
        manymat.inv(a, out=a.clone().requires_grad_())
    with torch.autograd.forward_ad.dual_level(), pytest.raises(ValueError, match="tracks gradients"):
        manymat.inv(torch.autograd.forward_ad.make_dual(a, a))
    traced = of_jax("cpu")(np.eye(3))
    with pytest.raises(TypeError, match="cannot be traced"):
        library("jax").grad(manymat.det)(traced)


def test_lazy_views_and_half_precision() -> None:
    random = Random("complex128")
    a = of_torch("cpu")(random.regular(3, 3))
    random.same(manymat.inv(a.mH), a.mH.inverse().resolve_conj())
    random.same(manymat.det(a.conj().imag), -a.imag.det())
    assert manymat.inv(a.real.bfloat16()).dtype == a.real.float().dtype


def test_torch_streams_and_graphs(double: Random) -> None:
    torch, a = library("torch"), double.regular(1000, 3, 3)
    source = of_torch("cuda")(a)
    late, stream = torch.zeros_like(source), torch.cuda.Stream()
    manymat.inv(source, check=False)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(200_000_000)
        late.copy_(source)
        x, _ = manymat.inv(late, check=False)
        assert not stream.query()
        double.same(manymat.inv(x), a)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(RuntimeError, match="being captured .* asked to wait"):
            manymat.inv(source)
        x, status = manymat.inv(source, check=False)
    source *= 2
    graph.replay()
    double.same(2 * x, np.linalg.inv(a))
    assert not status.any()
    double.same(torch.from_dlpack(own("cuda")(a)), a)


def test_cupy_streams(double: Random) -> None:
    cupy, a = library("cupy"), double.regular(1000, 3, 3)
    source = cupy.array(a)
    late, ballast = cupy.zeros_like(source), cupy.empty(2**30, "uint8")
    manymat.inv(source, check=False)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(200):
            ballast.data.memset_async(0, ballast.nbytes, stream)
        late.data.copy_from_device_async(source.data, source.nbytes, stream)
        x, _ = manymat.inv(late, check=False)
        assert not stream.done
        double.same(manymat.inv(x), a)


def test_types() -> None:
    """mypy checks these."""
    a, kept = np.eye(2), manymat.Device("cpu").array(np.eye(2))
    assert_type(manymat.inv(a), NDArray[Any])
    assert_type(manymat.svd(kept).Vh, manymat.Array)
    assert_type(manymat.qr(kept, "r", check=False), tuple[manymat.Array, manymat.Array])
    assert isinstance(manymat.solve(kept, a, return_rcond=True).rcond, manymat.Array)
