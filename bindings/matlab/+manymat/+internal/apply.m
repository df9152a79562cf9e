function outputs = apply(operation, given, wanted, plain, extra, defaults)
%APPLY  Run an operation whose outputs are as in the table, and add the status.
%   It has PLAIN outputs, and one more with the flag EXTRA, unless that is empty. The caller takes WANTED outputs.

[inputs, options] = manymat.internal.parse(given, defaults);
if ~isempty(extra)
    options = manymat.internal.toggle(options, extra, wanted > plain);
    plain = plain + 1;
end
[outputs, status] = manymat.internal.run(operation, inputs, options, wanted <= plain);
outputs{end + 1} = status;
end
