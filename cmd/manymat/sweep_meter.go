package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// meter shows the progress of a sweep, with its rate and the time that is left.
type meter struct {
	progress
	cmd  *cobra.Command
	done int64
	// The rate counts from since, when base matrices were done. That leaves out earlier runs and compiling.
	since time.Time
	base  int64
	warm  bool
}

func newMeter(cmd *cobra.Command) *meter {
	m := &meter{progress: progress{w: cmd.ErrOrStderr(), start: time.Now()}, cmd: cmd}
	m.describe = func(done int) string {
		if rate := m.rate(); rate > 0 {
			return fmt.Sprintf("%.3g matrices, %.3g a second, %s left", float64(done), rate, formatSeconds(float64(m.total-done)/rate))
		}
		return "compiling"
	}
	return m
}

func (m *meter) rate() float64 { return float64(m.done-m.base) / time.Since(m.since).Seconds() }

func (m *meter) set(done, total int64) {
	if m.total == 0 && done > 0 {
		m.cmd.PrintErrf("manymat: resuming after %d of %d matrices\n", done, total)
	}
	if !m.warm {
		m.since, m.base, m.warm = time.Now(), done, m.total > 0 && done > m.done
	}
	m.done, m.total = done, int(total)
	m.progress.set(int(done))
}

func formatSeconds(seconds float64) string {
	const minute, hour, day, year = 60, 3600, 86400, 365.25 * 86400
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"years", year}, {"days", day}, {"hours", hour}, {"minutes", minute}} {
		if seconds >= 2*unit.seconds {
			return fmt.Sprintf("%.3g %s", seconds/unit.seconds, unit.name)
		}
	}
	return fmt.Sprintf("%.3g seconds", seconds)
}
