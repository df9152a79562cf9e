function [R, flag] = chol(varargin)
%MANYMAT.CHOL  Cholesky factor of each positive definite page.
%   R = manymat.chol(A) is upper triangular, with R'*R = A. It reads only the upper triangle of A.
%   L = manymat.chol(A, 'lower') reads the lower one, and L*L' = A.
%   [R, FLAG] = manymat.chol(...) does not warn. FLAG is 0 for a page that was factored, and otherwise
%   the position of the pivot that failed, or 1 if the page is not finite. Such a page of R is NaN.
%
%   See also manymat.Contents, manymat.cholsolve, manymat.cholinv.

[inputs, options] = manymat.internal.parse(varargin, {'upper'});
[outputs, status, steps] = manymat.internal.run('chol', inputs, options, nargout < 2);
R = outputs{1};
flag = max(steps, status ~= 0);
end
