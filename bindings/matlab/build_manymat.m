function build_manymat(prefix)
%BUILD_MANYMAT  Compile the gateway of the package manymat, in MATLAB or Octave.
%   BUILD_MANYMAT(PREFIX) builds against the library that "make install PREFIX=..." has installed.
%   The copy of this folder in PREFIX/share/manymat/matlab needs no argument.
%   Afterwards, add this folder to the path.

here = fileparts(mfilename('fullpath'));
if nargin < 1
    prefix = fileparts(fileparts(fileparts(here)));
end
[found, header] = fileattrib(fullfile(prefix, 'include', 'manymat.h'));
if ~found
    error('manymat:usage', 'libmanymat is not installed under %s: give the PREFIX of "make install"', prefix);
end
include = fileparts(header.Name);
lib = fullfile(fileparts(include), 'lib');
target = fullfile(here, '+manymat', '+internal', ['gateway.' mexext]);
common = {'-R2018a', ['-I' include], ['-L' lib], fullfile(here, 'gateway.c'), '-lmanymat'};
if exist('OCTAVE_VERSION', 'builtin')
    [text, status] = mkoctfile('--mex', common{:}, ['-Wl,-rpath,' lib], '-o', target);
    if status ~= 0
        error('manymat:failed', 'mkoctfile failed: %s', text);
    end
else
    mex(common{:}, ['LDFLAGS=$LDFLAGS -Wl,-rpath,"' lib '"'], '-output', target);
end
end
