function varargout = bandsolve(kl, ku, varargin)
%MANYMAT.BANDSOLVE  Solve A*X = B for each banded page.
%   [X, STATUS] = manymat.bandsolve(KL, KU, AB, B), where A has KL diagonals below the main one and KU above.
%   AB is (KL+KU+1)-by-n-by-pages, with AB(KU+1+i-j, j) = A(i, j). B is n-by-p-by-pages.
%
%   See also manymat.Contents, manymat.tridiag, manymat.sparsesolve.

[inputs, options] = manymat.internal.parse([varargin, {'kl', kl, 'ku', ku}], {});
[outputs, status] = manymat.internal.run('bandsolve', inputs, options, nargout < 2);
varargout = [outputs, {status}];
end
