package backendtest

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/tooling"
)

// Assemble returns what llvm-mc, given the flags, makes of each line. Without that program, it skips the test.
func Assemble(t *testing.T, lines []string, flags ...string) [][]byte {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(tooling.Path(t, "llvm-mc"), append(flags, "-show-encoding")...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(lines, "\n")), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("llvm-mc: %v\n%.2000s", err, &complaints)
	}
	found := regexp.MustCompile(`encoding: \[(.*)\]`).FindAllStringSubmatch(string(out), -1)
	if len(found) != len(lines) {
		t.Fatalf("llvm-mc encoded %d of %d lines", len(found), len(lines))
	}
	codes := make([][]byte, len(lines))
	for i, match := range found {
		for text := range strings.SplitSeq(match[1], ",") {
			b, err := strconv.ParseUint(text, 0, 8)
			if err != nil {
				t.Fatal(err)
			}
			codes[i] = append(codes[i], byte(b))
		}
	}
	return codes
}
