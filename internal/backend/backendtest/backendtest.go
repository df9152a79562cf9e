// Package backendtest has IR programs that exercise every operation, and judges a back end by
// comparing what it makes of them with the interpreter, bit for bit.
package backendtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/ir"
)

// Config says which programs a back end can take.
type Config struct {
	Lanes int
	// Real is F32 or F64.
	Real ir.Type
	// GPU adds cross-lane operations, shared memory, atomics, mixed widths and other lanes' items, and
	// needs whole subgroups. Without it, each lane has an item, all numbers that are not uniform are
	// as wide as Real, and an access names the lane's own item or none.
	GPU bool
	// Tiles adds TileProduct to what GPU does.
	Tiles bool
}

// Case is a program and a launch of it.
type Case struct {
	Program *ir.Program
	args    ir.Args
	memory  [ir.MaxBuffers][]byte
}

// Executor compiles a program and runs it, with the meaning of interp's Kernel.Run. Alignment is
// promised on the assumption that each slice of memory starts at a multiple of 16 bytes.
type Executor func(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error

// Corpus returns the cases for a configuration. They are the same every time.
func Corpus(t testing.TB, c Config) []Case {
	t.Helper()
	var cases []Case
	for _, r := range recipes {
		if r.gpu && !c.GPU || r.tiles && !c.Tiles {
			continue
		}
		built, err := r.build(c)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, built)
	}
	return cases
}

// Run checks every case of the corpus in a subtest.
func Run(t *testing.T, c Config, execute Executor) {
	for _, each := range Corpus(t, c) {
		t.Run(each.Program.Name, func(t *testing.T) {
			if err := each.Check(execute); err != nil {
				t.Errorf("%v\n%v", err, each.Program)
			}
		})
	}
}

// Check runs the case, and describes the first place where memory ends up other than the checked
// interpreter leaves it. All NaNs count as one value.
func (c *Case) Check(execute Executor) error {
	want, err := c.outcome(func(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
		return interp.Compile(p, true).Run(args, memory)
	})
	if err != nil {
		return fmt.Errorf("the interpreter rejects the case: %w", err)
	}
	got, err := c.outcome(execute)
	if err != nil {
		return err
	}
	for i := range want {
		t := typeOfBuffer(i)
		for at := 0; at < len(want[i]); at += t.Size() {
			if x, y := get(t, got[i][at:]), get(t, want[i][at:]); x != y && (!isNaN(t, x) || !isNaN(t, y)) {
				return fmt.Errorf("buffer %d, %s: got %s, want %s", i, c.place(i, at), show(t, x), show(t, y))
			}
		}
	}
	return nil
}

func (c *Case) outcome(execute Executor) (memory [ir.MaxBuffers][]byte, err error) {
	for i := range memory {
		memory[i] = bytes.Clone(c.memory[i])
	}
	args := c.args
	err = execute(c.Program, &args, &memory)
	return memory, err
}

// place says which item and element lie at a byte of a buffer.
func (c *Case) place(buffer, at int) string {
	b := c.args.Buffers[buffer]
	from := int64(at) - int64(b.Addr)
	if b.Stride <= 0 || from < 0 {
		return fmt.Sprint("byte ", at)
	}
	return fmt.Sprintf("item %d, element %d", from/b.Stride, from%b.Stride/int64(typeOfBuffer(buffer).Size()))
}

// get and put move the bits of a number.
func get(t ir.Type, memory []byte) uint64 {
	if t.Size() == 4 {
		return uint64(binary.NativeEndian.Uint32(memory))
	}
	return binary.NativeEndian.Uint64(memory)
}

func put(t ir.Type, memory []byte, bits uint64) {
	if t.Size() == 4 {
		binary.NativeEndian.PutUint32(memory, uint32(bits))
	} else {
		binary.NativeEndian.PutUint64(memory, bits)
	}
}

func floatOf(t ir.Type, bits uint64) float64 {
	if t == ir.F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func bitsOf(t ir.Type, x float64) uint64 {
	if t == ir.F32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func isNaN(t ir.Type, bits uint64) bool { return t.IsFloat() && math.IsNaN(floatOf(t, bits)) }

func show(t ir.Type, bits uint64) string {
	if t.IsFloat() {
		return fmt.Sprintf("%g (%#x)", floatOf(t, bits), bits)
	}
	return fmt.Sprintf("%#x", bits)
}
