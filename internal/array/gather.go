package array

// Gather copies the listed matrices of src to all of dst, which is row-major.
func Gather(t DType, dst, src Host, list []int32) { exchange(t, dst, src, list, true) }

// Scatter copies all of src, which is row-major, to the listed matrices of dst.
func Scatter(t DType, dst, src Host, list []int32) { exchange(t, src, dst, list, false) }

func exchange(t DType, gapless, spread Host, list []int32, gather bool) {
	switch t.Size() {
	case 4:
		exchangeAs[[4]byte](gapless, spread, list, gather)
	case 8:
		exchangeAs[[8]byte](gapless, spread, list, gather)
	default:
		exchangeAs[[16]byte](gapless, spread, list, gather)
	}
}

func exchangeAs[E any](gapless, spread Host, list []int32, gather bool) {
	if gapless.IsEmpty() {
		return
	}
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
