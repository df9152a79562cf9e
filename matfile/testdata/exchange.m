% Checks the files named ours* in the working directory, and writes those named theirs*.
re = permute(reshape(1:12, 3, 2, 2), [2 1 3]) / 4;
z = re * (1 - 2i);
first = z(:, :, 1);
s = sparse([0 1.5 0 0; -2 0 0 3] * 1i);

ours = load('ours.mat');
assert(ours.real, re);
assert(ours.single, single(re));
assert(ours.cplx, z);
assert(ours.whole, int32([0; 1; 2]));
assert(load('ours_sparse.mat').a, s);
assert(dlmread('ours.csv', ','), [first; z(:, :, 2)]);

narrow = single(re);
note = {'text'};
save('-v4', 'theirs_first_v4.mat', 'first');
save('-v4', 'theirs_sparse_v4.mat', 's');
save('-v6', 'theirs_real_v6.mat', 'narrow');
save('-v7', 'theirs_cplx_v7.mat', 'note', 'z');
save('-v7', 'theirs_sparse_v7.mat', 's');
csvwrite('theirs_first.csv', first);
