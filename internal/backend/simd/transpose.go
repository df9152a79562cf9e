package simd

// A run is consecutive in memory for each lane, but a vector holds one element of every lane's run.
// So runs move in pieces of up to a quad (16 bytes), straight between memory and the quad of a
// register that their lane belongs to, and cheap shuffles inside the quads do the rest. A register
// filled with pieces is a bundle. With 4-byte lanes and pieces of two elements, for example:
//
//	bundle 0:  a0 b0 a1 b1 | a4 b4 a5 b5        element a:  a0 a1 a2 a3 | a4 a5 a6 a7
//	bundle 1:  a2 b2 a3 b3 | a6 b6 a7 b7        element b:  b0 b1 b2 b3 | b4 b5 b6 b7

const quadBytes = 16

// pieces is a way to cut a run.
type pieces struct {
	lanes        []address // where each lane's run starts
	size         int       // the bytes in an element
	elements     int       // in a piece; also the number of bundles
	lanesPerQuad int
}

func (l *lowerer) cut(lanes []address, size, count int) pieces {
	p := pieces{lanes: lanes, size: size, elements: 1, lanesPerQuad: quadBytes / l.laneBytes()}
	for size == l.laneBytes() && 2*p.elements <= min(count, p.lanesPerQuad) {
		p.elements *= 2
	}
	return p
}

// perQuad returns the number of pieces in one quad of a bundle.
func (p pieces) perQuad() int { return p.lanesPerQuad / p.elements }

func (p pieces) quads() int { return len(p.lanes) / p.lanesPerQuad }

// at returns the address of piece i in a quad of a bundle, for pieces that start at element first.
func (p pieces) at(first, bundle, quad, i int) address {
	return p.lanes[quad*p.lanesPerQuad+bundle*p.perQuad()+i].plus(first * p.size)
}

// loadRun returns the elements of a run. The last piece may overlap the one before it.
func (l *lowerer) loadRun(lanes []address, size, count int) []vreg {
	p, values := l.cut(lanes, size, count), make([]vreg, 0, count)
	for len(values) < count {
		first := min(len(values), count-p.elements)
		bundles := make([]vreg, p.elements)
		for b := range bundles {
			bundles[b] = l.loadBundle(p, first, b)
		}
		if len(bundles) == 2 && !l.wide {
			x, y := bundles[0], bundles[1]
			bundles[0], bundles[1] = l.do(VEvenWords, x, y), l.do(VOddWords, x, y)
		} else {
			bundles = l.transpose(bundles)
		}
		if size < l.laneBytes() {
			bundles[0] = l.signExtend(bundles[0])
		}
		values = append(values, bundles[len(values)-first:]...)
	}
	return values
}

func (l *lowerer) storeRun(lanes []address, size int, values []vreg) {
	p := l.cut(lanes, size, len(values))
	for done := 0; done < len(values); done += p.elements {
		if len(values)-done == 1 && l.wide { // as many stores as an overlapping piece, and fewer shuffles
			p.elements = 1
		}
		first := min(done, len(values)-p.elements)
		for b, bundle := range l.transpose(values[first : first+p.elements]) {
			l.storeBundle(p, first, b, bundle)
		}
	}
}

// transpose turns one, two or four elements into bundles. If they fill a quad it is its own inverse.
func (l *lowerer) transpose(x []vreg) []vreg {
	interleave := func(a, b vreg) []vreg { return []vreg{l.do(VUnpackLow, a, b), l.do(VUnpackHigh, a, b)} }
	switch len(x) {
	case 1:
		return x
	case 2:
		return interleave(x[0], x[1])
	}
	front, back := interleave(x[0], x[1]), interleave(x[2], x[3])
	return []vreg{
		l.do(VLowHalves, front[0], back[0]), l.do(VHighHalves, front[0], back[0]),
		l.do(VLowHalves, front[1], back[1]), l.do(VHighHalves, front[1], back[1]),
	}
}

func (l *lowerer) loadBundle(p pieces, first, b int) vreg {
	var bundle vreg
	for quad := range p.quads() {
		var x vreg
		switch at := p.at(first, b, quad, 0); p.elements * p.size {
		case quadBytes:
			if quad > 0 {
				bundle = l.read(vectorClass, VInsertQuad, bundle, at, quad)
				continue
			}
			x = l.read(vectorClass, VLoadQuad, none, at, 0)
		case 8:
			x = l.read(vectorClass, VLoadHigh8, l.read(vectorClass, VLoad8, none, at, 0), p.at(first, b, quad, 1), 0)
		default:
			x = l.read(vectorClass, VLoad4, none, at, 0)
			for i := 1; i < p.perQuad(); i++ {
				x = l.read(vectorClass, VInsert4, x, p.at(first, b, quad, i), i*4/p.perQuad())
			}
		}
		if quad > 0 {
			x = l.doImm(VInsertQuad, bundle, x, quad)
		}
		bundle = x
	}
	return bundle
}

func (l *lowerer) storeBundle(p pieces, first, b int, bundle vreg) {
	bytes := p.elements * p.size
	for quad := range p.quads() {
		at, x := p.at(first, b, quad, 0), bundle
		if quad > 0 && bytes < quadBytes {
			x = l.doImm(VExtractQuad, bundle, none, quad)
		}
		switch {
		case bytes == quadBytes && quad == 0:
			l.write(VStoreQuad, at, x, 0)
		case bytes == quadBytes:
			l.write(VExtractQuad, at, x, quad)
		case bytes == 8:
			l.write(VStore8, at, x, 0)
			l.write(VStoreHigh8, p.at(first, b, quad, 1), x, 0)
		default:
			for i := range p.perQuad() {
				l.write(VExtract4, p.at(first, b, quad, i), x, i*4/p.perQuad())
			}
		}
	}
}
