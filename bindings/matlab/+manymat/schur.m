function varargout = schur(varargin)
%MANYMAT.SCHUR  Schur form of each page.
%   T = manymat.schur(A) is upper triangular, but for a 2-by-2 block for each complex pair of a real A.
%   [U, T, STATUS] = manymat.schur(A) adds the unitary U with A = U*T*U'.
%
%   See also manymat.Contents, manymat.eig.

[inputs, options] = manymat.internal.parse(varargin, {});
[varargout, status] = manymat.internal.run('schur', inputs, options, nargout < 3);
if nargout > 1
    varargout = [varargout([2, 1]), {status}];
end
end
