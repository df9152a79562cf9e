function varargout = eigh(varargin)
%MANYMAT.EIGH  Eigenvalues and eigenvectors of each Hermitian page.
%   D = manymat.eigh(A) has a column of ascending eigenvalues in each page.
%   [V, D, STATUS] = manymat.eigh(A) has diagonal pages in D, unitary ones in V, and A*V = V*D.
%   manymat.eigh(A, B) solves A*V = B*V*D for positive definite B, with V'*B*V = I.
%   'vector' or 'matrix' chooses the form of D. It reads the upper triangles, or with 'lower' the lower.
%
%   See also manymat.Contents, manymat.eig.

[inputs, options, words] = manymat.internal.parse(varargin, {'upper'}, {'vector', 'matrix'});
n = size(inputs{1}, 1);
options = manymat.internal.diagonal(options, words, nargout, 1, n, n);
if nargout < 2
    varargout = manymat.internal.run('eigvalsh', inputs, options, true);
else
    [outputs, status] = manymat.internal.run('eigh', inputs, options, nargout < 3);
    varargout = [outputs([2, 1]), {status}];
end
end
