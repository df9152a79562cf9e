function varargout = svd(varargin)
%MANYMAT.SVD  Singular value decomposition of each m-by-n page, as pagesvd gives it.
%   S = manymat.svd(A) has a column of descending singular values in each page.
%   [U, S, V, STATUS] = manymat.svd(A) has unitary pages in U and V, diagonal ones in S, and A = U*S*V'.
%   With 'econ', which is faster unless m = n, U and V have only min(m, n) columns.
%   'vector' or 'matrix' chooses the form of S.
%
%   See also manymat.Contents, manymat.pinv.

[inputs, plain, words] = manymat.internal.parse(varargin, {}, {'econ', 'vector', 'matrix'});
shape = [size(inputs{1}, 1), size(inputs{1}, 2)];
if words.econ
    shape(:) = min(shape);
end
options = manymat.internal.diagonal(plain, words, nargout, 1 + (nargout > 1), shape(1), shape(2));
if nargout < 2
    varargout = manymat.internal.run('svdvals', inputs, options, true);
    return
end
options.transposed = 3;
[outputs, status] = manymat.internal.run('svd', inputs, options, nargout < 4);
[U, S, V] = outputs{:};
V = conj(V);
if shape(1) > shape(2)
    [U, V] = complete(U, V, plain);
elseif shape(1) < shape(2)
    [V, U] = complete(V, U, plain);
end
varargout = {U, S, V, status};
end

function [Q, other] = complete(vectors, other, options)
% The complete Q starts with the vectors, but for the signs on the diagonal of R, which the other side then takes.
outputs = manymat.internal.run('qr', {vectors}, manymat.internal.toggle(options, 'complete', true), false);
Q = outputs{1};
signs = manymat.internal.run('qrr', {vectors}, options, false);
outputs = manymat.internal.run('matmul', [{other}, signs], options, false);
other = outputs{1};
end
