package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/engine"
)

func devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List the CPU and the GPUs, or say why no GPU is usable",
		Example: "  manymat devices\n  manymat devices --json",
		Args:    arguments(),
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			return listDevices(cmd.OutOrStdout(), engine.Devices(), asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array, for scripts")
	return cmd
}

func listDevices(w io.Writer, devices []engine.Info, asJSON bool) error {
	var text strings.Builder
	var entries []deviceEntry
	for _, info := range devices {
		entry := newDeviceEntry(info)
		entries = append(entries, entry)
		fmt.Fprintf(&text, "%-8s%v\n", entry.Name, entry)
	}
	if asJSON {
		return printJSON(w, entries)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// deviceEntry is what the user is told of a device.
type deviceEntry struct {
	Name            string `json:"name"`
	Usable          bool   `json:"usable"`
	Reason          string `json:"reason,omitempty"`
	Model           string `json:"model,omitempty"`
	Backend         string `json:"backend,omitempty"`
	Threads         int    `json:"threads,omitempty"`
	Multiprocessors int    `json:"multiprocessors,omitempty"`
	MemoryBytes     int    `json:"memory_bytes,omitempty"`
	CUDAVersion     string `json:"cuda_version,omitempty"`
}

func newDeviceEntry(info engine.Info) deviceEntry {
	e := deviceEntry{
		Name: info.Name, Usable: info.Err == nil, Model: info.GPU.Name, Backend: info.Backend,
		Threads: info.Threads, Multiprocessors: info.GPU.Multiprocessors, MemoryBytes: info.GPU.Memory,
	}
	if info.Err != nil {
		e.Reason = info.Err.Error()
	}
	if e.Threads > 0 {
		e.Model = cpu.Model()
	}
	if v := info.GPU.DriverVersion; v > 0 {
		e.CUDAVersion = fmt.Sprintf("%d.%d", v/1000, v%1000/10)
	}
	return e
}

func (e deviceEntry) String() string {
	switch {
	case !e.Usable:
		return "not usable: " + e.Reason
	case e.Threads > 0:
		return fmt.Sprintf("%s, %s, %s", e.Model, e.Backend, counted(e.Threads, "thread"))
	}
	return fmt.Sprintf("%s, %s, %d multiprocessors, %.1f GiB, CUDA %s",
		e.Model, e.Backend, e.Multiprocessors, float64(e.MemoryBytes)/(1<<30), e.CUDAVersion)
}

// describeDevice names a device, and says what it is.
func describeDevice(d *engine.Device) string {
	return fmt.Sprintf("%v (%v)", d, newDeviceEntry(d.Info()))
}
