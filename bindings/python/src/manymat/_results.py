"""The results of functions with several outputs. Where numpy.linalg has such a class, these have its fields."""

from typing import Generic, NamedTuple, TypeVar

A = TypeVar("A")


class ConditionedResult(NamedTuple, Generic[A]):
    x: A
    rcond: A


class LUResult(NamedTuple, Generic[A]):
    lu: A
    pivots: A


class SlogdetResult(NamedTuple, Generic[A]):
    sign: A
    logabsdet: A


class QRResult(NamedTuple, Generic[A]):
    Q: A
    R: A


class LstsqResult(NamedTuple, Generic[A]):
    x: A
    residuals: A
    rank: A
    s: A


class FitResult(NamedTuple, Generic[A]):
    x: A
    residuals: A
    rank: A


class EighResult(NamedTuple, Generic[A]):
    eigenvalues: A
    eigenvectors: A


class EigResult(NamedTuple, Generic[A]):
    eigenvalues: A
    eigenvectors: A


class LeftEigResult(NamedTuple, Generic[A]):
    eigenvalues: A
    eigenvectors: A
    left: A


class SchurResult(NamedTuple, Generic[A]):
    T: A
    Z: A


class SVDResult(NamedTuple, Generic[A]):
    U: A
    S: A
    Vh: A
