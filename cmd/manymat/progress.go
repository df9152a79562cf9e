package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress is a bar that appears on a terminal once a job has proved to be long, and leaves no trace.
type progress struct {
	w     io.Writer
	total int
	start time.Time
	bar   *progressbar.ProgressBar
	// describe, unless nil, gives a text to take the place of the count and the times.
	describe func(done int) string
}

func (p *progress) set(done int) {
	const patience = 300 * time.Millisecond
	if p.bar == nil && done < p.total && time.Since(p.start) > patience && isTerminal(p.w) {
		style := []progressbar.Option{progressbar.OptionShowCount()}
		if p.describe != nil {
			style = []progressbar.Option{
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			}
		}
		p.bar = progressbar.NewOptions(p.total, append(style, progressbar.OptionSetWriter(p.w), progressbar.OptionThrottle(patience/3),
			progressbar.OptionSetWidth(24), progressbar.OptionClearOnFinish())...)
	}
	if p.bar != nil && p.describe != nil {
		p.bar.Describe(p.describe(done))
	}
	if p.bar != nil {
		_ = p.bar.Set(done)
	}
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
