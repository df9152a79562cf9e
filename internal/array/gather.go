package array

// Gather fills dst, which is row-major or column-major, with the matrices of src that lie list[0], list[1], ... of its
// batch strides after element (0, 0, 0).
func Gather(t DType, dst, src Host, list []int64) { exchange(t, dst, src, list, true) }

// Scatter is the reverse of Gather.
func Scatter(t DType, dst, src Host, list []int64) { exchange(t, src, dst, list, false) }

func exchange(t DType, gapless, spread Host, list []int64, gather bool) {
	if gapless.IsEmpty() {
		return
	}
	if !gapless.IsRowMajor() || gapless.Cols == 1 {
		spread.Layout = spread.Transposed()
	}
	if spread.Row == spread.Cols*spread.Col {
		spread.Rows, spread.Cols = 1, spread.Rows*spread.Cols
	}
	switch list = list[:gapless.Count]; t.Size() {
	case 4:
		exchangeAs[[4]byte](gapless, spread, list, gather)
	case 8:
		exchangeAs[[8]byte](gapless, spread, list, gather)
	default:
		exchangeAs[[16]byte](gapless, spread, list, gather)
	}
}

func exchangeAs[E any](gapless, spread Host, list []int64, gather bool) {
	next, start := elements[E](gapless)
	all, origin := elements[E](spread)
	next = next[start:]
	for _, k := range list {
		for i := range spread.Rows {
			row, at := next[:spread.Cols], origin+spread.Offset(int(k), i, 0)
			switch next = next[spread.Cols:]; {
			case spread.Col == 1 && gather:
				copy(row, all[at:])
			case spread.Col == 1:
				copy(all[at:], row)
			case gather:
				for j := range row {
					row[j] = all[at+j*spread.Col]
				}
			default:
				for j, x := range row {
					all[at+j*spread.Col] = x
				}
			}
		}
	}
}
