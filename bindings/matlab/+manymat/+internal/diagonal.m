function options = diagonal(options, words, outputs, which, rows, cols)
%DIAGONAL  Put output WHICH on the diagonal of ROWS-by-COLS pages, where pageeig and pagesvd would for that many OUTPUTS.

if words.matrix || (outputs > 1 && ~words.vector)
    options.diagonal = which;
    options.rows = rows;
    options.cols = cols;
end
end
