package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// parsed is a flag that a function checks and stores, so that a bad value is a usage error.
type parsed struct {
	text string
	set  func(text string) error
}

func (p *parsed) String() string { return p.text }
func (p *parsed) Type() string   { return "value" }

func (p *parsed) Set(text string) error {
	p.text = text
	return p.set(text)
}

// parsedFlag defines a flag that stores into target. Its default, unless empty, is parsed like a user's value.
func parsedFlag[T any](flags *pflag.FlagSet, target *T, name, byDefault, usage string, parse func(string) (T, error)) {
	value := &parsed{set: func(text string) (err error) {
		*target, err = parse(text)
		return err
	}}
	if byDefault != "" {
		if err := value.Set(byDefault); err != nil {
			panic(err)
		}
	}
	flags.Var(value, name, usage)
}

// listOf parses values that commas separate.
func listOf[T any](parse func(string) (T, error)) func(string) ([]T, error) {
	return func(text string) ([]T, error) {
		var list []T
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	}
}

// optional parses into a pointer, which stays nil if the flag is not given.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

// between parses a whole number, which may be written like 1e6.
func between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || x != math.Trunc(x) || x < float64(least) || x > float64(most) {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return int(x), nil
	}
}

// oneOf parses one of the given words.
func oneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("choose from %s", strings.Join(words, ", "))
		}
		return text, nil
	}
}

// choice parses one of the map's keys into its value.
func choice[T any](values map[string]T) func(string) (T, error) {
	return func(text string) (T, error) {
		_, err := oneOf(slices.Sorted(maps.Keys(values))...)(text)
		return values[text], err
	}
}

// Bounds that only catch slips of the finger.
const (
	maxBatch   = 1 << 40
	maxInner   = 1 << 30
	maxThreads = 4096
)

var parseOrder = between(1, op.MaxOrder)

// sizesUpTo parses orders and ranges of them, such as 3,4,16-32.
func sizesUpTo(most int) func(string) ([]int, error) {
	const longestRange = 1 << 12
	parse := between(1, most)
	item := func(item string) (sizes []int, err error) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := parse(from)
		last, errLast := parse(to)
		if errFirst != nil || errLast != nil || first > last || last-first >= longestRange {
			return nil, fmt.Errorf("%q is neither an order from 1 to %d nor a short range of them, such as 8-16", item, most)
		}
		for n := first; n <= last; n++ {
			sizes = append(sizes, n)
		}
		return sizes, nil
	}
	return func(text string) ([]int, error) {
		ranges, err := listOf(item)(text)
		return slices.Concat(ranges...), err
	}
}

// operationIn parses the name of one of the given operations.
func operationIn(operations []*op.Operation) func(string) (*op.Operation, error) {
	return func(name string) (*op.Operation, error) {
		var names []string
		for _, o := range operations {
			if o.Name == name {
				return o, nil
			}
			names = append(names, o.Name)
		}
		if slices.ContainsFunc(op.Banded, func(o *op.Operation) bool { return o.Name == name }) {
			return nil, fmt.Errorf("%s has no single kernel: its order is a run-time parameter, and a call may take several launches", name)
		}
		return nil, fmt.Errorf("unknown operation %q: choose from %s", name, strings.Join(names, ", "))
	}
}

// operationsIn parses a list of the given operations, or "all".
func operationsIn(operations []*op.Operation) func(string) ([]*op.Operation, error) {
	return func(text string) ([]*op.Operation, error) {
		if text == "all" {
			return operations, nil
		}
		return listOf(operationIn(operations))(text)
	}
}

func dtypeFlag(flags *pflag.FlagSet, target *array.DType) {
	parsedFlag(flags, target, "dtype", "f64", "element `type`: f32, f64, c64 or c128", array.ParseFloat)
}

// placement holds the flags that say where work runs.
type placement struct {
	device  string
	threads int
}

var deviceName = regexp.MustCompile(`^(auto|cpu|cuda(:\d+)?)$`)

func parseDevice(name string) (string, error) {
	if !deviceName.MatchString(name) {
		return "", errors.New("choose from auto, cpu, cuda and cuda:N")
	}
	return name, nil
}

func threadsFlag(flags *pflag.FlagSet, target *int) {
	parsedFlag(flags, target, "threads", "", "the `number` of CPU threads (default all cores)", between(1, maxThreads))
}

func (p *placement) addFlags(flags *pflag.FlagSet) {
	p.addDeviceFlag(flags)
	threadsFlag(flags, &p.threads)
}

func (p *placement) addDeviceFlag(flags *pflag.FlagSet) {
	parsedFlag(flags, &p.device, "device", "auto", "the `device` to run on: auto, cpu, cuda or cuda:N", parseDevice)
}

// preferGPU makes auto mean a GPU whenever one is usable, for work whose data stays on the device.
func (p placement) preferGPU() placement {
	if p.device == "auto" {
		if p.device = "cuda"; !usable(p.device) {
			p.device = "cpu"
		}
	}
	return p
}

func usable(device string) bool {
	_, err := engine.Open(device)
	return err == nil
}

func (p placement) open() (*engine.Device, error) {
	device, err := engine.Open(p.device)
	if err != nil {
		return nil, err
	}
	return device.WithThreads(p.threads), nil
}

// switches are the flags that turn options on.
var switches = []struct {
	name    string
	options op.Options
	usage   string
}{
	{"upper", op.Upper, "use the upper triangle in place of the lower"},
	{"right", op.Right, "solve X·A = B"},
	{"transpose", op.Transpose, "use the transpose of the first input"},
	{"conjugate", op.Conjugate, "use the complex conjugate of the first input"},
	{"adjoint", op.Transpose | op.Conjugate, "use the conjugate transpose of the first input"},
	{"transpose-b", op.TransposeB, "use the transpose of B"},
	{"conjugate-b", op.ConjugateB, "use the complex conjugate of B"},
	{"adjoint-b", op.TransposeB | op.ConjugateB, "use the conjugate transpose of B"},
	{"uncentered", op.Uncentered, "leave the mean in the samples"},
	{"complete", op.Complete, "give a square Q"},
	{"unit-diagonal", op.UnitDiagonal, "take the diagonal of A as ones, without reading it"},
	{"rcond", op.RCond, "also give rcond, the reciprocal condition number in the 1-norm"},
	{"left", op.Left, "also give left, the left eigenvectors"},
	{"reproducible", op.Reproducible, "give the same bits on every device"},
}

// addSwitches defines the flags for the accepted options.
func addSwitches(flags *pflag.FlagSet, accepted op.Options) {
	for _, s := range switches {
		if (accepted | op.Reproducible).Has(s.options) {
			flags.Bool(s.name, false, s.usage)
		}
	}
}

// switchedOn returns the options that the user asked for.
func switchedOn(cmd *cobra.Command) (options op.Options) {
	for _, s := range switches {
		if on, err := cmd.Flags().GetBool(s.name); err == nil && on {
			options |= s.options
		}
	}
	return options
}
