function varargout = sparsesolve(pattern, varargin)
%MANYMAT.SPARSESOLVE  Solve A*X = B for many sparse matrices with one pattern.
%   [X, STATUS] = manymat.sparsesolve(S, VALUES, B), where each page of VALUES is a column that takes the
%   place of nonzeros(S). B is n-by-p-by-pages. For repeated calls, give manymat.Pattern(S) in place of S.
%
%   See also manymat.Contents, manymat.Pattern, manymat.bandsolve.

if ~isa(pattern, 'manymat.Pattern')
    pattern = manymat.Pattern(pattern);
end
[inputs, options] = manymat.internal.parse(varargin, {});
options.pattern = pattern.Number;
[outputs, status] = manymat.internal.run('sparsesolve', inputs, options, nargout < 2);
varargout = [outputs, {status}];
end
