// Package formula reads the formulas of sweeps, and records them in a kernel.
//
// Parse turns text into a tree, and a Scope evaluates trees to nodes of package fuse. docs/sweeps.md describes
// the language.
package formula

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The limits of a formula.
const (
	MaxLength = 10000 // bytes
	MaxDepth  = 64    // brackets and operators that are open at once
)

// Formula is a text whose syntax is right.
type Formula struct {
	text string
	root *expr
}

// expr is a node of the tree. Its token is the one that an error points to.
type expr struct {
	token
	kind exprKind
	args []*expr
}

type exprKind uint8

const (
	numberExpr exprKind = iota
	nameExpr
	callExpr  // of a function, by its name or by an operator
	fieldExpr // an output of its argument
	indexExpr // its first argument, indexed by the others
	rangeExpr // an index with a colon, whose two ends may be nil
	rowsExpr  // its arguments, one below the other
	rowExpr   // its arguments, side by side
)

type token struct {
	text   string // empty at the end
	offset int
}

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?([ij]\b)?`)
	namePattern   = regexp.MustCompile(`^[\pL_][\pL\d_]*`)
	signPattern   = regexp.MustCompile(`^(\*\*|&&|\|\||[<>=!]=|(?s:.))`)
)

// The operators between two operands, from the loosest to the tightest. Power is tighter still.
var (
	comparisons = []string{"<", "<=", ">", ">=", "==", "!="}
	levels      = [][]string{{"or", "||", "|"}, {"and", "&&", "&"}, comparisons, {"+", "-"}, {"*", "/", "@", "%"}}
	// notLevel is the one that a not governs.
	notLevel = 2
	// hints are for signs of other languages.
	hints = map[string]string{"=": "equality is ==", "**": "power is ^"}
)

// IsName reports whether a formula can refer to a value by the given text.
func IsName(text string) bool {
	return text != "" && namePattern.FindString(text) == text && text != "and" && text != "or" && text != "not"
}

type parser struct {
	*Formula
	next  token
	depth int
}

// Parse returns the formula, or an *Error. At the top, commas and semicolons make a matrix without brackets.
func Parse(text string) (f *Formula, err error) {
	p := parser{Formula: &Formula{text: text}}
	defer recoverError(&err)
	if len(text) > MaxLength {
		p.fail(token{offset: MaxLength}, "a formula can have %d bytes, and this has %d", MaxLength, len(text))
	}
	p.advance()
	p.root = p.rows()
	p.expect("")
	return p.Formula, nil
}

// advance returns the next token, and finds the one after it.
func (p *parser) advance() token {
	t := p.next
	rest := strings.TrimSpace(p.text[t.offset+len(t.text):])
	p.next = token{offset: len(p.text)}
	for _, pattern := range []*regexp.Regexp{numberPattern, namePattern, signPattern} {
		if text := pattern.FindString(rest); text != "" {
			end := t.offset + len(t.text)
			p.next = token{text, end + strings.Index(p.text[end:], text)}
			break
		}
	}
	return t
}

func (p *parser) sees(texts ...string) bool { return slices.Contains(texts, p.next.text) }

func (p *parser) accept(text string) bool {
	seen := p.sees(text)
	if seen {
		p.advance()
	}
	return seen
}

func (p *parser) expect(text string) {
	if p.accept(text) {
		return
	}
	if text == "" {
		p.unexpected("an operator")
	}
	p.unexpected(strconv.Quote(text))
}

func (p *parser) unexpected(wanted string) {
	switch found := p.next.text; {
	case found == "":
		p.fail(p.next, "expected %s, but the formula ends", wanted)
	case hints[found] != "":
		p.fail(p.next, "there is no operator %s: %s", found, hints[found])
	case !utf8.ValidString(found):
		p.fail(p.next, "the text is not UTF-8")
	default:
		p.fail(p.next, "expected %s, but found %q", wanted, found)
	}
}

// nested parses something that lies one level deeper.
func (p *parser) nested(parse func() *expr) *expr {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.next, "a formula can be nested %d deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	return parse()
}

// list parses one or more items with separators between them.
func (p *parser) list(separator string, item func() *expr) []*expr {
	items := []*expr{item()}
	for p.accept(separator) {
		items = append(items, item())
	}
	return items
}

func (p *parser) rows() *expr {
	join := func(kind exprKind, separator string, item func() *expr) *expr {
		start := p.next
		items := p.list(separator, item)
		if len(items) == 1 {
			return items[0]
		}
		return &expr{start, kind, items}
	}
	return join(rowsExpr, ";", func() *expr { return join(rowExpr, ",", p.expression) })
}

func (p *parser) expression() *expr { return p.binary(0) }

func (p *parser) inner() *expr { return p.nested(p.expression) }

func call(operator token, args ...*expr) *expr { return &expr{operator, callExpr, args} }

func (p *parser) binary(level int) *expr {
	switch {
	case level == len(levels):
		return p.signed()
	case level == notLevel && p.sees("not", "!"):
		return call(p.advance(), p.nested(func() *expr { return p.binary(level) }))
	}
	x := p.binary(level + 1)
	for operators := 0; p.sees(levels[level]...); operators++ {
		if operators > 0 && p.sees(comparisons...) {
			p.fail(p.next, "comparisons cannot be chained: join them with and")
		}
		x = call(p.advance(), x, p.binary(level+1))
	}
	return x
}

func (p *parser) signed() *expr {
	if p.sees("+", "-") {
		return call(p.advance(), p.nested(p.signed))
	}
	x := p.postfix()
	if p.sees("^") {
		return call(p.advance(), x, p.nested(p.signed))
	}
	return x
}

func (p *parser) postfix() *expr {
	for x := p.operand(); ; {
		switch {
		case p.sees("'"):
			x = call(p.advance(), x)
		case p.sees("["):
			x = &expr{p.advance(), indexExpr, append([]*expr{x}, p.list(",", p.index)...)}
			p.expect("]")
		case p.accept("."):
			if !IsName(p.next.text) {
				p.unexpected("the name of an output")
			}
			x = &expr{p.advance(), fieldExpr, []*expr{x}}
		default:
			return x
		}
	}
}

func (p *parser) index() *expr {
	var from, to *expr
	if !p.sees(":") {
		if from = p.inner(); !p.sees(":") {
			return from
		}
	}
	colon := p.advance()
	if !p.sees(",", "]") {
		to = p.inner()
	}
	return &expr{colon, rangeExpr, []*expr{from, to}}
}

func (p *parser) operand() (x *expr) {
	switch {
	case p.accept("("):
		x = p.inner()
		p.expect(")")
	case p.accept("["):
		x = p.nested(p.rows)
		p.expect("]")
	case numberPattern.MatchString(p.next.text):
		x = &expr{token: p.advance(), kind: numberExpr}
		if _, _, err := x.number(); err != nil {
			p.fail(x.token, "the number is too large")
		}
	case IsName(p.next.text):
		x = &expr{token: p.advance(), kind: nameExpr}
		if p.accept("(") {
			if x.kind = callExpr; !p.sees(")") {
				x.args = p.list(",", p.inner)
			}
			p.expect(")")
		}
	default:
		p.unexpected("a number, a name or a bracket")
	}
	return x
}

// number returns the value of a numberExpr.
func (e *expr) number() (x float64, imaginary bool, err error) {
	digits := strings.TrimRight(e.text, "ij")
	x, err = strconv.ParseFloat(digits, 64)
	return x, digits != e.text, err
}
