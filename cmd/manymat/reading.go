package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
)

const aboutInputs = "An input is a .npy, .mtx or text file, FILE:NAME in an .npz or .mat file, or - for standard input.\n" +
	"Leading axes are the batch, but in a .mat file the trailing ones.\n"

// addTextFlags defines the flags that settle what a table of text leaves open. Each --shape adds to shapes.
func addTextFlags(cmd *cobra.Command, text *arrayfile.Text, shapes *[]arrayfile.Shape) {
	flags, answers := cmd.Flags(), choice(map[string]arrayfile.Answer{"yes": arrayfile.Yes, "no": arrayfile.No})
	flags.Var(&parsed{set: func(value string) error {
		shape, err := parseShape(value)
		*shapes = append(*shapes, shape)
		return err
	}}, "shape", "each line of text has one matrix of this `size`, row by row, such as 3x3")
	parsedFlag(flags, &text.Decimal, "decimal", "", "the decimal `mark` in text that leaves it open: point or comma",
		choice(map[string]byte{"point": '.', "comma": ','}))
	parsedFlag(flags, &text.Header, "header", "", "the `answer`, yes or no, to whether text has a header that looks like numbers", answers)
	parsedFlag(flags, &text.Labels, "labels", "", "the `answer`, yes or no, to whether the first column of text names the rows", answers)
}

// parseShape parses 2x3 or 2,3, or an order alone.
func parseShape(text string) (arrayfile.Shape, error) {
	sides, err := listOf(between(1, maxInner))(strings.NewReplacer("x", ",", "X", ",", "×", ",").Replace(text))
	if err != nil || len(sides) > 2 {
		return nil, fmt.Errorf("%q is not a size such as 3x3", text)
	}
	return arrayfile.Shape{sides[0], sides[len(sides)-1]}, nil
}

// checkStandardInput refuses to read standard input twice.
func checkStandardInput(specs []string) error {
	readers := 0
	for _, spec := range specs {
		if path, _ := arrayfile.SplitSpec(spec); path == arrayfile.Standard {
			readers++
		}
	}
	if readers > 1 {
		return usageErrorf("only one input can be standard input")
	}
	return nil
}
