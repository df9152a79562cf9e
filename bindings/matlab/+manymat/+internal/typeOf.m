function [isSingle, isComplex] = typeOf(A)
%TYPEOF  Whether an array or an Array has single precision, and whether it is complex.

if isa(A, 'manymat.Array')
    A = contents(A);
end
if isstruct(A)  % The codes are those of manymat.h.
    isSingle = any(A.type == [0, 2]);
    isComplex = any(A.type == [2, 3]);
else
    isSingle = isa(A, 'single');
    isComplex = ~isreal(A);
end
end
