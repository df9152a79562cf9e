function test_manymat(device)
%TEST_MANYMAT  Check every function against the built-in ones, on ordinary arrays or, if given, on Arrays of DEVICE.

put = @(A) A;
if nargin > 0
    put = @(A) manymat.Array(A, device);
end
rng(1);
for precision = {'single', 'double'}
    for imaginary = [0, 1i]
        random = @(varargin) cast(randn(varargin{:}) + imaginary * randn(varargin{:}), precision{1});
        systems(random, put);
        fits(random, put);
        spectra(random, put);
        banded(random, put);
    end
end
flagged(put);
shapes(put);
refusals(put);
end

function A = fetch(A)
if isa(A, 'manymat.Array')
    A = gather(A);
end
end

function Y = each(f, varargin)
% Apply f to corresponding pages.
inputs = cellfun(@fetch, varargin, 'UniformOutput', false);
for k = size(inputs{1}, 3):-1:1
    pages = cellfun(@(A) A(:, :, min(k, size(A, 3))), inputs, 'UniformOutput', false);
    Y(:, :, k) = full(f(pages{:}));
end
end

function same(got, want)
got = fetch(got);
assert(strcmp(class(got), class(want)) && isequal(size(got), size(want)), 'the class or the size is wrong');
assert(all(abs(got(:) - want(:)) <= 200 * eps(class(got)) * max([abs(want(:)); 1])), 'the values are wrong');
end

function unitary(Q)
same(each(@(q) q' * q, Q), each(@(q) eye(size(q, 2), class(q)), Q));
end

function systems(random, put)
A = each(@(a) a + 6 * flipud(eye(3)), random(3, 3, 2));
P = each(@(a) a' * a / 9, A);
B = random(3, 2, 2);
[X, reciprocal] = manymat.inv(put(A));
same(X, each(@inv, A));
same(reciprocal, each(@(a) 1 / cond(a, 1), A));
same(manymat.solve(put(A), B), each(@mldivide, A, B));
[LU, pivots] = manymat.lu(put(A));
first = fetch(pivots);
assert(first(1) == 3);
same(manymat.lusolve(LU, pivots, put(B)), each(@mldivide, A, B));
same(manymat.det(put(A)), each(@det, A));
[sign, logarithm] = manymat.slogdet(put(A));
same(fetch(sign) .* exp(fetch(logarithm)), each(@det, A));

R = manymat.chol(put(each(@triu, P)));
same(R, each(@chol, P));
same(manymat.chol(put(P), 'lower'), each(@(p) chol(p, 'lower'), P));
same(manymat.cholsolve(R, B), each(@mldivide, P, B));
same(manymat.cholinv(R), each(@inv, P));
same(manymat.spdsolve(put(each(@tril, P)), B, 'lower'), each(@mldivide, P, B));
same(manymat.spdinv(put(P)), each(@inv, P));
same(manymat.trisolve(R, A, 'right', 'ctranspose'), each(@(a, r) a / r', A, R));
end

function fits(random, put)
A = random(5, 3, 2);
B = random(5, 2, 2);
C = random(3, 2, 2);
same(manymat.matmul(put(A), B, C, 'ctranspose', 'alpha', 2, 'beta', -1), each(@(a, b, c) 2 * a' * b - c, A, B, C));
same(manymat.cov(put(A)), each(@cov, A));
same(manymat.covinv(put(A), 'uncentered', 'ddof', 0, 'loading', 1), each(@(a) inv(a' * a / 5 + eye(3)), A));
[Q, R] = manymat.qr(put(A));
unitary(Q);
same(each(@mtimes, Q, R), A);
assert(isequal(size(manymat.qr(put(A))), [5, 3, 2]) && isequal(size(manymat.qr(put(A), 'econ')), [3, 3, 2]));
same(manymat.pinv(put(A)), each(@pinv, A));
w = abs(random(5, 1));
[X, ~, rank] = manymat.lstsq(put(A), B, w, 'ridge', 2);
same(X, each(@(a, b) (a' * (w .* a) + 2 * eye(3)) \ (a' * (w .* b)), A, B));
assert(all(fetch(rank) == 3));
end

function spectra(random, put)
A = random(3, 3, 2);
H = each(@(a) a + a', A);
P = each(@(a) a' * a + eye(3), A);
[V, D, W] = manymat.eig(put(A));
same(each(@mtimes, A, V), each(@mtimes, V, D));
same(each(@(w, a) w' * a, W, A), each(@(d, w) d * w', D, W));
same(manymat.eig(put(A), 'balance'), each(@diag, D));
[V, D] = manymat.eig(H);
unitary(V);
assert(isreal(D));
[V, d] = manymat.eigh(put(H), P, 'vector');
same(each(@mtimes, H, V), each(@(p, v, x) p * v * diag(x), P, V, d));
same(manymat.eigh(put(H), 'matrix'), each(@(h) diag(eig(h)), H));
[U, T] = manymat.schur(put(A));
same(each(@(u, t) u * t * u', U, T), A);
for shape = [3, 3; 4, 2; 2, 4]'
    A = random(shape(1), shape(2), 2);
    same(manymat.svd(put(A)), each(@svd, A));
    for form = {{}, {'econ'}}
        [U, S, V] = manymat.svd(put(A), form{1}{:});
        [~, want, ~] = svd(A(:, :, 1), form{1}{:});
        assert(isequal(size(S), [size(want), 2]));
        same(each(@(u, s, v) u * s * v', U, S, V), A);
        unitary(U);
        unitary(V);
    end
end
end

function banded(random, put)
n = 9;
[dl, d, du, B] = deal(random(n, 1), random(n, 1) + 9, random(n, 1), random(n, 1, 2));
A = diag(d) + diag(dl(2:n), -1) + diag(du(1:n - 1), 1);
same(manymat.tridiag(dl, put(d), du, B), each(@(b) A \ b, B));
same(manymat.bandsolve(1, 0, put([d, circshift(dl, -1)].'), B), each(@(b) tril(A) \ b, B));
A(1, n) = dl(1);
A(n, 1) = du(n);
same(manymat.tridiag(dl, put(d), du, B, 'periodic'), each(@(b) A \ b, B));
same(manymat.sparsesolve(sparse(A ~= 0), put(A(A ~= 0)), B), each(@(b) A \ b, B));
end

function flagged(put)
A = cat(3, eye(2), [1, 1; 1, 1], [1, NaN; NaN, 1]);
lastwarn('');
[X, ~, status] = manymat.inv(put(A));
[~, flag] = manymat.chol(put(A));
X = fetch(X);
assert(isequal(status(:)', [0, 1, 3]) && isequal(flag(:)', [0, 2, 1]) && isempty(lastwarn()));
assert(isequal(X(:, :, 1), eye(2)) && all(isnan(X(5:end))));
before = warning('error', 'manymat:flagged');
fails(@() manymat.inv(put(A)), '2 of 3 pages flagged: page 2 (singular), page 3 (not finite)');
warning(before);
end

function shapes(put)
A = 2 * repmat(eye(2), 1, 1, 3, 1);
same(manymat.solve(put(A), ones(2, 1, 1, 4)), ones(2, 1, 3, 4) / 2);
same(manymat.inv(put(zeros(2, 2, 0))), zeros(2, 2, 0));
[U, S, V] = manymat.svd(put(zeros(2, 0, 3)));
same(U, repmat(eye(2), 1, 1, 3));
assert(isequal(size(S), [2, 0, 3]) && isequal(size(V), [0, 0, 3]));
same(manymat.inv(put(int8([2, 0; 0, 4]))), [0.5, 0; 0, 0.25]);
same(manymat.solve(put(single(A)), speye(2)), single(A / 4));
same(manymat.solve(A, [2i; 2], 'device', 'cpu', 'threads', 1, 'reproducible'), repmat([1i; 1], 1, 1, 3));
end

function refusals(put)
fails(@() manymat.inv(put(ones(2, 3))), 'not square');
fails(@() manymat.inv({1}), 'must be a numeric array');
fails(@() manymat.inv(1, 2, 3, 4, 5), 'the operation takes 1');
fails(@() manymat.inv(1, 'fast'), 'no option ''fast''');
fails(@() manymat.inv(1, 'ridge', 1), 'does not apply');
fails(@() manymat.chol(1, 'lower', 'upper'), 'exclude each other');
fails(@() manymat.pinv(1, 'cutoff'), 'needs a value');
fails(@() manymat.solve(ones(1, 1, 2), put(ones(1, 1, 3))), 'do not match');
fails(@() manymat.Array(1, 'cuda:999'), 'no usable GPU');
A = put(1);
if isobject(A)
    delete(A);
    fails(@() manymat.inv(A), 'deleted');
end
assert(~isempty(strfind(evalc('help manymat.inv'), 'RCOND')));
end

function fails(f, text)
try
    f();
catch failure
    assert(~isempty(strfind(failure.message, text)), 'the error is: %s', failure.message);
    return
end
error('no error with: %s', text);
end
