function [outputs, status, steps] = run(operation, inputs, options, warn)
%RUN  Run an operation of the table on arrays and Arrays, and if WARN, warn of flagged pages.
%   STATUS and STEPS, which count from 1, are ordinary arrays with an element for each page.

kept = cellfun(@(x) isa(x, 'manymat.Array'), inputs);
for i = find(kept)
    if ~any(strcmp(options.device, {'auto', inputs{i}.Device, strtok(inputs{i}.Device, ':')}))
        error('manymat:usage', '%s: an input is on %s, but the call runs on %s', operation, inputs{i}.Device, options.device);
    end
    options.device = inputs{i}.Device;
end
pages = commonPages(operation, inputs);
batches = promote(operation, inputs, options, pages);
options.resident = any(kept) && ~strcmp(options.device, 'cpu');
[outputs, failures] = manymat.internal.gateway('run', options, operation, batches);

for i = 1:numel(outputs)
    shape = [pageSize(outputs{i}), pages];
    if any(kept)
        outputs{i} = manymat.Array(outputs{i}, options.device, shape);
    else
        outputs{i} = reshape(outputs{i}, shape);
    end
end
if nargout > 1
    status = zeros([1, 1, pages], 'int32');
    status(failures(:, 1)) = failures(:, 2);
end
if nargout > 2
    steps = zeros([1, 1, pages]);
    steps(failures(:, 1)) = failures(:, 3);
end
if warn && ~isempty(failures)
    warning('manymat:flagged', '%s: %d of %d pages flagged: %s', operation, size(failures, 1), prod(pages), listed(failures));
end
end

function pages = pagesOf(A, dimensions)
shape = [size(A), ones(1, dimensions)];
pages = shape(3:2 + dimensions);
end

function pages = commonPages(operation, inputs)
% The sizes from the third on, by implicit expansion.
dimensions = max(cellfun(@(x) numel(size(x)), inputs)) - 2;
pages = ones(1, dimensions);
for i = 1:numel(inputs)
    own = pagesOf(inputs{i}, dimensions);
    if any(own ~= pages & own ~= 1 & pages ~= 1)
        error('manymat:usage', '%s: pages of %s and %s do not match', operation, mat2str(pages), mat2str(own));
    end
    pages(own ~= 1) = own(own ~= 1);
end
end

function batches = promote(operation, inputs, options, pages)
% The inputs in one type, each with one page or all. As in MATLAB's arithmetic, single precision prevails.
[isSingle, isComplex] = cellfun(@manymat.internal.typeOf, inputs);
isPivots = strcmp(operation, 'lusolve') & (1:numel(inputs)) == 2;
isWeights = strcmp(operation, 'lstsq') & (1:numel(inputs)) == 3;
toComplex = any(isComplex) || ~isreal([options.alpha, options.beta]);
batches = inputs;
for i = 1:numel(inputs)
    A = inputs{i};
    own = pagesOf(A, numel(pages));
    expands = any(own ~= 1) && any(own ~= pages);
    if isa(A, 'manymat.Array')
        if isstruct(contents(A)) && ~expands
            batches{i} = contents(A);
            continue
        end
        A = gather(A);
    end
    A = manymat.internal.floating(A);
    if expands
        A = repmat(A, [1, 1, (own == 1) .* pages + (own ~= 1)]);
    end
    if isPivots(i)
        validateattributes(A, {'numeric'}, {'real', 'integer'}, operation, 'pivots');
        A = int32(A);
    elseif any(isSingle & ~isPivots)
        A = single(A);
    end
    if toComplex && ~isPivots(i) && ~isWeights(i)
        A = complex(A);
    end
    batches{i} = A;
end
end

function shape = pageSize(batch)
if isstruct(batch)
    shape = batch.size(1:2);
else
    shape = [size(batch, 1), size(batch, 2)];
end
end

function text = listed(failures)
reasons = {'singular', 'not positive definite', 'not finite', 'overflow', 'no convergence'};
shown = min(size(failures, 1), 3);
parts = arrayfun(@(i) sprintf('page %d (%s)', failures(i, 1), reasons{failures(i, 2)}), 1:shown, 'UniformOutput', false);
if shown < size(failures, 1)
    parts{end + 1} = sprintf('and %d more', size(failures, 1) - shown);
end
text = strjoin(parts, ', ');
end
