package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/show"
)

// picture is the file that --plot names.
type picture struct {
	path, format string
	// values is the name of the output that is drawn.
	values string
	plot   show.Plot
	// content is that plot, or a sweep's.
	content interface {
		Draw(w io.Writer, format string) error
	}
	file *arrayfile.Pending
}

// addFlag defines the flag if the operation gives eigenvalues or singular values.
func (p *picture) addFlag(flags *pflag.FlagSet, o *op.Operation) {
	i := slices.IndexFunc(o.Outputs, func(out op.Operand) bool { return out.Form == op.RealValues || out.Form == op.ComplexValues })
	if i < 0 {
		return
	}
	p.values, p.plot.Singular = o.Outputs[i].Name, o == op.SVD || o == op.SVDVals
	p.content = &p.plot
	p.addFlagFor(flags, "the values")
}

func (p *picture) addFlagFor(flags *pflag.FlagSet, what string) {
	extensions := "." + strings.Join(show.PlotFormats, ", .")
	flags.Var(&parsed{set: func(path string) error {
		p.path, p.format = path, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
		if !slices.Contains(show.PlotFormats, p.format) {
			return fmt.Errorf("the name must end in one of %s", extensions)
		}
		return nil
	}}, "plot", "draw "+what+" in this `file` ("+extensions+")")
}

func (p *picture) open() (err error) {
	if p.path != "" {
		p.file, err = arrayfile.NewPending(p.path, nil)
	}
	return err
}

// draw does all that can fail for want of space, so it comes before any output is committed.
func (p *picture) draw() error {
	if p.file == nil {
		return nil
	}
	return p.file.Failure(p.content.Draw(p.file, p.format))
}

func (p *picture) commit(ctx context.Context) error {
	if p.file == nil {
		return nil
	}
	return p.file.Commit(context.WithoutCancel(ctx))
}

func (p *picture) close() {
	if p.file != nil {
		p.file.Close()
	}
}
