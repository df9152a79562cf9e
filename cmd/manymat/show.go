package main

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/show"
)

type shower struct {
	files   arrayfile.Options
	shapes  []arrayfile.Shape
	printer show.Printer
	index   []int
	json    bool
	// summaries is what --json prints.
	summaries []arraySummary
}

type arraySummary struct {
	File    string `json:"file"`
	Name    string `json:"name,omitempty"`
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Entries *int   `json:"entries,omitempty"`
}

func showCommand() *cobra.Command {
	c := &shower{}
	cmd := &cobra.Command{
		Use:   "show FILE...",
		Short: "Print the arrays in files",
		Long: "Print the type, the shape and the matrices of each array, with the middle of anything long left out.\n\n" +
			aboutInputs + "Without a NAME, all arrays of a file are shown.",
		Example: `  manymat show a.npy
  manymat show results.npz:x --index 17 --precision 4
  manymat show results.npz --json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeInput,
		RunE:              action(c.run),
	}
	cmd.Flags().SortFlags = false
	parsedFlag(cmd.Flags(), &c.index, "index", "", "show only this `position` on the leading axes, such as 17 or 2,5; -1 is the last",
		listOf(between(-math.MaxInt/2, math.MaxInt/2)))
	addPrinterFlags(cmd, &c.printer)
	cmd.Flags().BoolVar(&c.json, "json", false, "print only names, types and shapes, for scripts")
	addTextFlags(cmd, &c.files.Text, &c.shapes)
	return cmd
}

func (c *shower) run(cmd *cobra.Command, specs []string) error {
	if err := checkStandardInput(specs); err != nil {
		return err
	}
	c.files.Stdin = cmd.InOrStdin()
	for i, spec := range specs {
		if count := len(c.shapes); count > 0 {
			c.files.Shape = c.shapes[min(i, count-1)]
		}
		if err := c.add(cmd, spec, len(specs) > 1); err != nil {
			return err
		}
	}
	if c.json {
		return printJSON(cmd.OutOrStdout(), c.summaries)
	}
	return c.printer.Print(cmd.OutOrStdout())
}

// add takes the named array of a file, or all. Among several files, the titles say which.
func (c *shower) add(cmd *cobra.Command, spec string, several bool) error {
	path, name := arrayfile.SplitSpec(spec)
	file, err := c.files.OpenFile(cmd.Context(), path)
	if err != nil {
		return err
	}
	defer file.Close()
	names := file.Names()
	if name != "" || len(names) == 0 {
		names = []string{name}
	}
	for _, name := range names {
		source, err := file.Array(name)
		if err != nil {
			return err
		}
		title := cmp.Or(name, filepath.Base(source.Name))
		if several {
			title = source.Name
		}
		summary := arraySummary{File: arrayfile.Plain(path), Name: arrayfile.Plain(name), DType: source.Type(), Shape: append([]int{}, source.Shape...)}
		if source.Sparse != nil {
			summary.Entries = new(len(source.Sparse.Entries))
		}
		if c.json {
			c.summaries = append(c.summaries, summary)
		} else if err := c.printer.Add(cmd.Context(), title, source, c.index); err != nil {
			return err
		}
	}
	return nil
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
