package arrayfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// header is what the dictionary at the start of a .npy file says.
type header struct {
	encoding encoding
	fortran  bool
	shape    Shape
}

// maxAxes is NumPy's limit.
const maxAxes = 64

// parseHeader parses a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
func parseHeader(text string) (header, error) {
	var h header
	p := &headerParser{rest: text}
	seen := map[string]bool{}
	p.expect("{")
	for p.more("}", len(seen)) {
		key := p.quoted()
		p.expect(":")
		switch {
		case seen[key]:
			p.fail("the header is damaged: it has '%s' twice", key)
		case key == "descr":
			h.encoding = p.descr()
		case key == "fortran_order":
			h.fortran = p.truth()
		case key == "shape":
			h.shape = p.tuple()
		default:
			p.fail("the header is damaged: it has the unknown key '%s'", excerpt(key))
		}
		seen[key] = true
	}
	if p.skipSpace(); p.rest != "" {
		p.unexpected("the end")
	}
	for _, key := range []string{"descr", "fortran_order", "shape"} {
		if !seen[key] {
			p.fail("the header is damaged: it has no '%s'", key)
		}
	}
	return h, p.err
}

// headerParser consumes text from the front. It keeps the first error, and finds nothing after that.
type headerParser struct {
	rest string
	err  error
}

func (p *headerParser) fail(format string, args ...any) {
	if p.err == nil {
		p.rest, p.err = "", fmt.Errorf(format, args...)
	}
}

func (p *headerParser) unexpected(want string) {
	p.fail("the header is damaged: expected %s at \"%s\"", want, excerpt(strings.TrimSpace(p.rest)))
}

func (p *headerParser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *headerParser) accept(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *headerParser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(token)
	}
}

// more steps over the punctuation after count items of a list, and reports whether another follows.
func (p *headerParser) more(closer string, count int) bool {
	if count > 0 && !p.accept(",") {
		p.expect(closer)
		return false
	}
	return !p.accept(closer) && p.err == nil
}

func (p *headerParser) quoted() string {
	p.accept("u") // Python 2 marks Unicode strings.
	for _, quote := range []string{`'`, `"`} {
		if p.accept(quote) {
			s, rest, closed := strings.Cut(p.rest, quote)
			if !closed {
				break
			}
			p.rest = rest
			return s
		}
	}
	p.unexpected("a string")
	return ""
}

func (p *headerParser) truth() bool {
	isTrue := p.accept("True")
	if !isTrue && !p.accept("False") {
		p.unexpected("True or False")
	}
	return isTrue
}

func (p *headerParser) tuple() Shape {
	shape := Shape{}
	p.expect("(")
	for p.more(")", len(shape)) {
		if len(shape) == maxAxes {
			p.fail("the header is wrong: the shape has more than %d axes", maxAxes)
		}
		shape = append(shape, p.length())
	}
	return shape
}

func (p *headerParser) length() int {
	p.skipSpace()
	rest := strings.TrimLeft(p.rest, "0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	n, err := strconv.Atoi(digits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		p.fail("the header is wrong: an axis of length %s is too large for any computer", excerpt(digits))
	case err != nil:
		p.unexpected("the length of an axis")
	default:
		p.rest = strings.TrimPrefix(rest, "L") // Python 2 marks long integers.
	}
	return n
}

// descr parses an element type, such as '<f8'.
func (p *headerParser) descr() encoding {
	if p.accept("[") || p.accept("(") {
		p.fail("the array has a structured type, with fields: save one field as a plain array of numbers")
	}
	descr := p.quoted()
	code := strings.TrimLeft(descr, "<>=|")
	if code == "" || len(descr)-len(code) > 1 {
		p.fail("the header is damaged: '%s' is not an element type", excerpt(descr))
		return encoding{}
	}
	size, err := strconv.Atoi(code[1:])
	e := encoding{kind(code[0]), size, descr[0] == '>' || descr[0] != '<' && hostIsBigEndian}
	switch {
	case err == nil && e.valid():
	case e.kind == 'O':
		p.fail("the array holds pickled Python objects, which are never loaded: save it as numbers, with astype(float)")
	case e.kind == floating && size > 8 || e.kind == pair && size > 16:
		p.fail("element type '%s' has extended precision: save the array as float64 or complex128", excerpt(descr))
	default:
		p.fail("element type '%s' is not a type of numbers", excerpt(descr))
	}
	return e
}
