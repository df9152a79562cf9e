package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/show"
)

// flagValues has what to offer for the flags that take one of a few words.
var flagValues = map[string][]string{
	"device":  {"auto", "cpu", "cuda"},
	"dtype":   {"f32", "f64", "c64", "c128"},
	"rhs":     {"vector", "matrix"},
	"decimal": {"point", "comma"},
	"header":  {"yes", "no"},
	"labels":  {"yes", "no"},
}

// addCompletion adds cobra's commands for help and completion, with examples, and tells it the flags' values.
func addCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		for name, values := range flagValues {
			offer(cmd, name, values)
		}
		if cmd.Flags().Lookup("plot") != nil {
			_ = cmd.MarkFlagFilename("plot", show.PlotFormats...)
		}
		switch cmd.Name() {
		case "help":
			cmd.Example = "  manymat help inv"
		case "completion":
			cmd.Example = "  source <(manymat completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  manymat completion " + shell.Name() + " > manymat." + shell.Name()
			}
		}
	}
}

// offer completes a flag with the given values, if the command has that flag.
func offer(cmd *cobra.Command, flag string, values []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// completeInput offers the names in an archive after FILE:, and otherwise leaves the files to the shell.
func completeInput(cmd *cobra.Command, _ []string, typed string) (specs []string, _ cobra.ShellCompDirective) {
	path, start := arrayfile.SplitSpec(typed)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == typed {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if file, err := (arrayfile.Options{}).OpenFile(cmd.Context(), path); err == nil {
		defer file.Close()
		for _, name := range file.Names() {
			if name != "" && arrayfile.Plain(name) == name && strings.HasPrefix(name, start) {
				specs = append(specs, path+":"+name)
			}
		}
	}
	return specs, cobra.ShellCompDirectiveNoFileComp
}
