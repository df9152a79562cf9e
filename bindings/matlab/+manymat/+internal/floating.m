function A = floating(A)
%FLOATING  A numeric or logical array as a full one of single or double precision.

if ~isnumeric(A) && ~islogical(A)
    error('manymat:usage', 'an input must be a numeric array or a manymat.Array, not %s', class(A));
end
if issparse(A)
    A = full(A);
end
if ~isfloat(A)
    A = double(A);
end
end
