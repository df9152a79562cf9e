function [inputs, options, words] = parse(given, defaults, known)
%PARSE  Split a function's arguments into its arrays and its options.
%   DEFAULTS names the flags that are set at first. WORDS says which of the function's own KNOWN words were given.

if nargin < 3
    known = {};
end
count = find([cellfun(@(x) ischar(x) || isstring(x), given), true], 1) - 1;
if count == 0
    error('manymat:usage', 'the first argument must be an array');
end
inputs = given(1:count);
[options, words] = manymat.internal.options(given(count + 1:end), defaults, known);
end
