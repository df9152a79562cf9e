classdef Pattern < handle
    %MANYMAT.PATTERN  The positions of a sparse matrix's entries, analysed once for manymat.sparsesolve.
    %   P = manymat.Pattern(S) takes those of the square matrix S, in the order of nonzeros(S).

    properties (SetAccess = private, Hidden, Transient)
        Number = uint64(0)
    end

    methods
        function obj = Pattern(S)
            if ~ismatrix(S) || size(S, 1) ~= size(S, 2)
                error('manymat:usage', 'a pattern must be a square matrix, not of size %s', mat2str(size(S)));
            end
            [rows, cols] = find(S);
            obj.Number = manymat.internal.gateway('analyze', manymat.internal.options({}), size(S, 1), int64(rows), int64(cols));
        end

        function delete(obj)
            number = obj.Number;
            obj.Number = uint64(0);
            manymat.internal.gateway('forget', manymat.internal.options({}), number);
        end
    end
end
