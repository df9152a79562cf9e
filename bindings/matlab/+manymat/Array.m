classdef Array < handle
    %MANYMAT.ARRAY  A batch of pages that stays on a device between calls.
    %   D = manymat.Array(A, DEVICE) copies A to 'cuda', 'cuda:N' or 'cpu'. Functions that get an Array run
    %   on its device and return Arrays. gather(D) fetches it, and size(D) is that of A.
    %
    %   Calls convert ordinary inputs, but never an Array on a GPU, which must have the type of the call.
    %   The memory is freed when the last variable that refers to it is cleared, or by delete(D).

    properties (SetAccess = private)
        Device = ''  % 'cpu' or 'cuda:N'
    end

    properties (SetAccess = private, Hidden, Transient)
        Batch = []   % as the gateway takes it
        Size = []    % empty once there is no batch
    end

    methods
        function obj = Array(A, device, shape)
            % With a shape, it takes over a batch from the gateway.
            narginchk(2, 3);
            if nargin == 2
                shape = size(A);
                options = manymat.internal.options({'device', device});
                gpu = manymat.internal.gateway('gpu', options);
                A = manymat.internal.floating(A);
                device = 'cpu';
                if gpu >= 0
                    device = sprintf('cuda:%d', gpu);
                    A = manymat.internal.gateway('move', options, A);
                end
            end
            obj.Device = device;
            obj.Batch = A;
            obj.Size = shape(1:max([2, find(shape ~= 1, 1, 'last')]));
        end

        function A = gather(obj)
            A = contents(obj);
            if isstruct(A)
                A = manymat.internal.gateway('move', manymat.internal.options({'device', obj.Device}), A);
            end
            A = reshape(A, obj.Size);
        end

        function varargout = size(obj, dimension)
            shape = [obj.Size, ones(1, nargout)];
            if nargin > 1
                shape(end + 1:max(dimension)) = 1;
                varargout = {shape(dimension)};
            elseif nargout > 1
                varargout = num2cell([shape(1:nargout - 1), prod(shape(nargout:end))]);
            else
                varargout = {obj.Size};
            end
        end

        function result = conj(obj)
            batch = contents(obj);
            [~, isComplex] = manymat.internal.typeOf(batch);
            if ~isComplex
                result = obj;
            elseif isstruct(batch)
                batch = manymat.internal.gateway('conj', manymat.internal.options({'device', obj.Device}), batch);
                result = manymat.Array(batch, obj.Device, obj.Size);
            else
                result = manymat.Array(conj(batch), obj.Device, obj.Size);
            end
        end

        function disp(obj)
            fprintf('  manymat.Array of size %s on %s\n', mat2str(obj.Size), obj.Device);
        end

        function delete(obj)
            batch = obj.Batch;
            obj.Batch = [];
            obj.Size = [];
            if isstruct(batch)
                manymat.internal.gateway('free', manymat.internal.options({'device', obj.Device}), batch);
            end
        end
    end

    methods (Hidden)
        function batch = contents(obj)
            if isempty(obj.Size)
                error('manymat:usage', 'the Array was deleted, or loaded from a file');
            end
            batch = obj.Batch;
        end
    end
end
