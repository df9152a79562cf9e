package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/reorder"
)

var aboutBanded = map[*op.Operation]string{
	op.Tridiag: "Row i of A is DL[i], D[i], DU[i]. DL[0] and DU[n-1] are never read, unless the system is periodic, and both\n" +
		"may be left out.\n",
	op.BandSolve: "AB has KL+KU+1 rows, and AB[KU+i-j, j] is A[i,j], as in SciPy's solve_banded.\n",
	op.SparseSolve: "A is a sparse matrix, or a batch of dense ones whose zeros are left out. Its pattern is reordered to a narrow\n" +
		fmt.Sprintf("band. Above order %d, that must have at most %d diagonals on each side.\n", reorder.MaxDenseOrder, op.MaxBandwidth),
}

// addBandedFlags defines the flags that only an operation in op.Banded has.
func (c *operation) addBandedFlags(cmd *cobra.Command) {
	switch flags := cmd.Flags(); c.Op {
	case op.Tridiag:
		flags.BoolVar(&c.Band.Periodic, "periodic", false, "take DL[0] as A[0,n-1], and DU[n-1] as A[n-1,0]")
	case op.BandSolve:
		parsedFlag(flags, &c.Band, "bands", "", "the diagonals `KL,KU` below and above the main one", parseBands)
		_ = cmd.MarkFlagRequired("bands") // It exists.
		cmd.Example = strings.ReplaceAll(cmd.Example, "b.npy --", "b.npy --bands 1,1 --")
	case op.SparseSolve:
		flags.StringVar(&c.Values, "values", "", "a `file` with a vector for each matrix, which replaces the entries of A in their order")
	}
}

func parseBands(text string) (op.Band, error) {
	widths, err := listOf(between(0, op.MaxBandwidth))(text)
	if err != nil {
		return op.Band{}, err
	}
	if len(widths) != 2 {
		return op.Band{}, fmt.Errorf("%q is not two bandwidths, such as 2,3", text)
	}
	return op.Band{Lower: widths[0], Upper: widths[1]}, nil
}
