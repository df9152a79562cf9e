function options = toggle(options, name, wanted)
%TOGGLE  Reverse one of the flags of manymat_run, if WANTED.

flags = manymat.internal.flags();
options.flags = bitxor(options.flags, wanted * flags.(name));
end
