package status

// A fused kernel has several parts that can fail. Its words say which, in bits that no step reaches.
const (
	partShift = CodeBits + 8
	// MaxParts is the number of parts that words can tell apart.
	MaxParts = 1 << (WordBits - partShift)
)

// InPart returns the word for the same failure in a part of a fused kernel.
func (w Word) InPart(part int) Word { return w + Word(part)<<partShift }

// Part is the reverse of InPart.
func (w Word) Part() (part int, within Word) { return int(w >> partShift), w & (1<<partShift - 1) }
