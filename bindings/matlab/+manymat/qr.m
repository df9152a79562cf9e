function varargout = qr(varargin)
%MANYMAT.QR  QR factors of each m-by-n page.
%   [Q, R, STATUS] = manymat.qr(A) has unitary m-by-m pages in Q, upper triangular ones in R, and Q*R = A.
%   With 'econ', Q has only min(m, n) columns, and R as many rows.
%   R = manymat.qr(...) is the same R.
%
%   See also manymat.Contents, manymat.lstsq.

[inputs, options, words] = manymat.internal.parse(varargin, {}, {'econ'});
complete = ~words.econ && size(inputs{1}, 1) > size(inputs{1}, 2);
if nargout < 2 && ~complete
    varargout = manymat.internal.run('qrr', inputs, options, true);
    return
end
[outputs, status] = manymat.internal.run('qr', inputs, manymat.internal.toggle(options, 'complete', complete), nargout < 3);
varargout = [outputs(1 + (nargout < 2):2), {status}];
end
