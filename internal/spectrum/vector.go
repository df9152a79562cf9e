package spectrum

// vector has its real and its imaginary parts apart. A real one has no imaginary parts.
type vector[R float] struct{ re, im []R }

func (v vector[R]) len() int { return len(v.re) }

func (v vector[R]) part(from, to int) vector[R] {
	if v.im == nil {
		return vector[R]{re: v.re[from:to]}
	}
	return vector[R]{v.re[from:to], v.im[from:to]}
}

func (v vector[R]) from(i int) vector[R] { return v.part(i, v.len()) }

func (v vector[R]) at(i int) complex128 {
	if v.im == nil {
		return complex(float64(v.re[i]), 0)
	}
	return complex(float64(v.re[i]), float64(v.im[i]))
}

func (v vector[R]) set(i int, z complex128) {
	if v.re[i] = R(real(z)); v.im != nil {
		v.im[i] = R(imag(z))
	}
}

func (v vector[R]) clear() {
	clear(v.re)
	clear(v.im)
}

// assign leaves the imaginary parts alone if x is real.
func (v vector[R]) assign(x vector[R]) {
	copy(v.re, x.re)
	copy(v.im, x.im)
}

// assignScaled sets v to c·x. They may be the same vector.
func (v vector[R]) assignScaled(c complex128, x vector[R]) {
	a, b, re := real(c), imag(c), v.re[:len(x.re)]
	if v.im == nil {
		for i, x := range x.re {
			re[i] = R(a * float64(x))
		}
		return
	}
	im, xim := v.im[:len(re)], x.im[:len(re)]
	for i, x := range x.re {
		x, y := float64(x), float64(xim[i])
		re[i], im[i] = R(cross(a, x, -b, y)), R(cross(a, y, b, x))
	}
}

// subScaled subtracts c·x.
func (v vector[R]) subScaled(c complex128, x vector[R]) {
	subScaled(v.re, R(real(c)), x.re)
	subScaled(v.im, R(real(c)), x.im)
	if imag(c) != 0 {
		subScaled(v.re, R(-imag(c)), x.im)
		subScaled(v.im, R(imag(c)), x.re)
	}
}

func subScaled[R float](y []R, c R, x []R) {
	y = y[:len(x)]
	for i, x := range x {
		y[i] -= product(c, x)
	}
}

// dot returns vᴴ·x.
func (v vector[R]) dot(x vector[R]) complex128 {
	if v.im == nil {
		return complex(dot(v.re, x.re), 0)
	}
	return complex(v.realDot(x), dot(v.re, x.im)-dot(v.im, x.re))
}

// realDot returns the real part of vᴴ·x.
func (v vector[R]) realDot(x vector[R]) float64 { return dot(v.re, x.re) + dot(v.im, x.im) }

func dot[R float](x, y []R) float64 {
	var even, odd float64
	y = y[:len(x)]
	for i := 1; i < len(x); i += 2 {
		even += product(float64(x[i-1]), float64(y[i-1]))
		odd += product(float64(x[i]), float64(y[i]))
	}
	if last := len(x) - 1; last%2 == 0 {
		even += product(float64(x[last]), float64(y[last]))
	}
	return even + odd
}

// planes returns the real parts and the imaginary ones.
func (v vector[R]) planes() [2][]R { return [2][]R{v.re, v.im} }
