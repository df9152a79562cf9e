package ir

// Listing says how the items of a buffer are found, if they are not evenly spaced.
type Listing struct {
	// List, unless 0, is the buffer that has an I64 for each item, with a stride of 8. Item k of the listed buffer
	// then lies at Addr + list[k]·Stride. A launch does not write a list.
	List uint8
	// Fetch is how many bytes a CPU should prefetch for each item. They are those of a later item, unless Sweep is set.
	Fetch uint16
	// Sweep has the items of buffer i prefetch one run of memory, which starts Params[SweepParam+i] bytes after Addr.
	Sweep bool
}

const (
	// ListSlack is how many entries after a launch's last a CPU may read of a list, to prefetch. Any values will do.
	ListSlack = 128
	// SweepParam is the first of the parameters for Listing.Sweep.
	SweepParam = MaxParams - MaxBuffers
)
