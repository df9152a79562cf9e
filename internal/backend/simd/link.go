package simd

// link lays out the chunks, the cold ones last, and then the constants.
func link(m *Machine, chunks []*Chunk, pool []byte) *Code {
	type reference struct {
		at int
		to *Chunk
	}
	const longestJump = 8
	var (
		code  []byte
		jumps []reference
		bound int
	)
	for _, c := range chunks {
		c.start = -1
		bound += len(c.Code) + longestJump
	}
	for _, cold := range []bool{false, true} {
		for _, c := range chunks {
			if c.cold != cold {
				continue
			}
			c.start = len(code)
			code = append(code, c.Code...)
			switch {
			case c.jump == nil || c.when == Never:
			case c.jump.start >= 0:
				code = m.AppendJump(code, c.when, c.jump.start-len(code))
			default:
				code = m.AppendJump(code, c.when, bound-len(code))
				jumps = append(jumps, reference{len(code) - 4, c.jump})
			}
		}
	}
	for _, j := range jumps {
		m.Resolve(code[j.at:], j.to.start-j.at)
	}

	text := len(code)
	for len(code)%Alignment != 0 {
		code = append(code, m.Trap)
	}
	for _, c := range chunks {
		for _, at := range c.PoolRefs {
			m.Resolve(code[c.start+at:], len(code)-(c.start+at))
		}
	}
	return &Code{Bytes: append(code, pool...), Text: text}
}
