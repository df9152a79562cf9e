package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/show"
)

// destination is where arrays go: to the file that -o names, or else to standard output as aligned text.
type destination struct {
	path, format string
	target       arrayfile.Target
	file         *arrayfile.Output
	printer      show.Printer
}

func (d *destination) addFlags(cmd *cobra.Command) {
	flags, formats := cmd.Flags(), arrayfile.Formats()
	flags.StringVarP(&d.path, "out", "o", "", "write to this `file` (."+strings.Join(formats, ", .")+"), or with - to standard output (default print)")
	parsedFlag(flags, &d.format, "format", "", "the `format` of the output, whatever its name (default its extension, or npy)", oneOf(formats...))
	offer(cmd, "format", formats)
	addPrinterFlags(cmd, &d.printer)
}

func addPrinterFlags(cmd *cobra.Command, p *show.Printer) {
	parsedFlag(cmd.Flags(), &p.Precision, "precision", "", "print this `number` of significant digits (default 10, or 6 in single precision)", between(1, 17))
	cmd.Flags().BoolVar(&p.Full, "full", false, "print every number, however many there are")
}

// resolve checks the flags. A format without a file is for standard output.
func (d *destination) resolve(cmd *cobra.Command) (err error) {
	if d.path == "" && d.format != "" {
		d.path = arrayfile.Standard
	}
	if d.path == "" && !cmd.Flags().Changed("out") {
		return nil
	}
	switch d.target, err = arrayfile.NewTarget(d.path, d.format); {
	case err != nil:
		return usageErrorf("%w, or --format must name one of these", err)
	case d.path == arrayfile.Standard && d.target.IsBinary() && isTerminal(cmd.OutOrStdout()):
		return usageErrorf("standard output is a terminal: redirect it, or add --format csv")
	case d.printer.Precision != 0 || d.printer.Full:
		return usageErrorf("--precision and --full are for printing: a file always has every digit of every number")
	}
	return nil
}

// isArchive reports whether the arrays go to a file that holds any number of them.
func (d *destination) isArchive() bool { return d.path != "" && d.target.IsArchive() }

// open comes before the work, so that a bad path costs no time.
func (d *destination) open(stdout io.Writer) (_ arrayfile.Sink, err error) {
	if d.path == "" {
		return &d.printer, nil
	}
	d.file, err = arrayfile.Create(d.target, stdout)
	return d.file, err
}

func (d *destination) commit(ctx context.Context, stdout io.Writer) error {
	if d.file == nil {
		return d.printer.Print(stdout)
	}
	return d.file.Commit(ctx)
}

func (d *destination) close() {
	if d.file != nil {
		d.file.Close()
	}
}

// deliver sends one array of matrices, which it makes once the destination is open.
func (d *destination) deliver(cmd *cobra.Command, name string, produce func() (*arrayfile.Array, error)) error {
	if err := d.resolve(cmd); err != nil {
		return err
	}
	sink, err := d.open(cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer d.close()
	a, err := produce()
	if err != nil {
		return err
	}
	if err := sink.Begin(a.Header(name, 2)); err != nil {
		return err
	}
	if err := sink.Append(cmd.Context(), a); err != nil {
		return err
	}
	return d.commit(cmd.Context(), cmd.OutOrStdout())
}
