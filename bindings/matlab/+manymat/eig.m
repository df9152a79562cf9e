function varargout = eig(varargin)
%MANYMAT.EIG  Eigenvalues and eigenvectors of each page, as pageeig gives them.
%   D = manymat.eig(A) has a column of eigenvalues in each page.
%   [V, D] = manymat.eig(A) has diagonal pages in D, and A*V = V*D.
%   [V, D, W, STATUS] = manymat.eig(A) adds the left eigenvectors, with W'*A = D*W', and the status.
%   'vector' or 'matrix' chooses the form of D. 'balance' is the default, and there is no 'nobalance'.
%
%   The values ascend by real part. If A is an ordinary array whose pages are all Hermitian, they are
%   real and V is unitary, as from manymat.eigh. For an Array the results are always complex.
%
%   See also manymat.Contents, manymat.eigh, manymat.schur.

[inputs, options, words] = manymat.internal.parse(varargin, {}, {'vector', 'matrix', 'balance'});
A = inputs{1};
if numel(inputs) > 1
    error('manymat:usage', 'eig takes one array: for a Hermitian A and a positive definite B, use manymat.eigh');
end
options = manymat.internal.diagonal(options, words, nargout, 1, size(A, 1), size(A, 1));
if isnumeric(A) && isequal(A, conj(permute(A, [2, 1, 3:ndims(A)])))
    operations = {'eigvalsh', 'eigh'};
else
    operations = {'eigvals', 'eig'};
    options = manymat.internal.toggle(options, 'left', nargout > 2);
end
[outputs, status] = manymat.internal.run(operations{1 + (nargout > 1)}, inputs, options, nargout < 4);
if nargout > 1
    outputs = [outputs([2, 1, end]), {status}];
end
varargout = cellfun(@narrow, outputs, 'UniformOutput', false);
end

function X = narrow(X)
if isnumeric(X) && ~any(imag(X(:)))
    X = real(X);
end
end
