% Inverts and diagonalises many small matrices, and keeps a batch on a device between calls.

A = randn(4, 4, 1000) + 8 * full(eye(4));
A(:, :, 7) = 0;
[X, rcond, status] = manymat.inv(A);          % Without the last output, page 7 would give a warning.
fprintf('flagged page: %d\n', find(status));
assert(norm(X(:, :, 1) * A(:, :, 1) - eye(4)) < 1e-13 && rcond(1) > 0);

try
    kept = manymat.Array(A(:, :, 1:5), 'cuda');
catch
    kept = manymat.Array(A(:, :, 1:5), 'cpu');
end
G = manymat.matmul(kept, kept, 'ctranspose');  % G and its factors stay on the device.
[V, D] = manymat.eigh(G);
disp(D);
V = gather(V);
D = gather(D);
assert(norm(V(:, :, 2) * D(:, :, 2) * V(:, :, 2)' - A(:, :, 2)' * A(:, :, 2)) < 1e-11);
