function [options, words] = options(given, defaults, known)
%OPTIONS  The struct that the gateway takes, from a cell of words and of names with values. See parse.

if nargin < 2
    [defaults, known] = deal({});
end
options = struct('device', 'auto', 'threads', 0, 'flags', 0, 'alpha', 0, 'beta', 0, 'loading', 0, 'ridge', 0, ...
    'cutoff', 0, 'ddof', 0, 'kl', 0, 'ku', 0, 'pattern', uint64(0), ...
    'transposed', 0, 'diagonal', 0, 'rows', 0, 'cols', 0, 'resident', false);
words = cell2struct(num2cell(false(size(known))), known, 2);
flags = {};
names = lower(cellfun(@char, given(cellfun(@(x) ischar(x) || isstring(x), given)), 'UniformOutput', false));
for pair = {'vector', 'lower'; 'matrix', 'upper'}
    if all(ismember(pair, names))
        error('manymat:usage', 'the options ''%s'' and ''%s'' exclude each other', pair{:});
    end
end
while ~isempty(given)
    if ~ischar(given{1}) && ~isstring(given{1})
        error('manymat:usage', 'the name of an option must be text, not %s', class(given{1}));
    end
    name = lower(char(given{1}));
    given(1) = [];
    switch name
        case known
            words.(name) = true;
        case {'device', 'threads', 'kl', 'ku'}
            [options.(name), given] = take(name, given);
        case {'alpha', 'beta', 'loading', 'ridge', 'cutoff', 'ddof'}
            [options.(name), given] = take(name, given);
            flags = union(flags, {name});
        case {'reproducible', 'periodic', 'right', 'unit_diagonal', 'uncentered', 'transpose', 'transpose_b'}
            flags = union(flags, {name});
        case {'ctranspose', 'ctranspose_b'}
            flags = union(flags, {name(2:end), ['conjugate' name(11:end)]});
        case 'lower'
            flags = union(flags, {'upper'});
        case 'upper'
            defaults = union(defaults, {'upper'});
        otherwise
            error('manymat:usage', 'there is no option ''%s'' for this function', name);
    end
end
for name = [flags(:); defaults(:)]'  % An option reverses a default.
    options = manymat.internal.toggle(options, name{1}, true);
end
end

function [value, rest] = take(name, given)
if isempty(given)
    error('manymat:usage', 'the option ''%s'' needs a value', name);
end
value = given{1};
rest = given(2:end);
if strcmp(name, 'device')
    value = char(value);
    return
end
if any(strcmp(name, {'alpha', 'beta'}))
    wanted = {'scalar'};
elseif any(strcmp(name, {'loading', 'ridge', 'cutoff'}))
    wanted = {'scalar', 'real'};
else
    wanted = {'scalar', 'real', 'integer', '>=', 0, '<', 2^31};
end
validateattributes(value, {'numeric'}, wanted, 'manymat', name);
value = full(double(value));
end
