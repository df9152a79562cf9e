// Package tooling is for tests that need a program or a library from outside.
package tooling

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test if err says that a tool is missing. With MANYMAT_REQUIRE_TOOLS=1, as in CI, it fails the test.
func Need(t testing.TB, tool string, err error) {
	t.Helper()
	if err != nil && os.Getenv("MANYMAT_REQUIRE_TOOLS") == "1" {
		t.Fatalf("needs %s: %v", tool, err)
	} else if err != nil {
		t.Skipf("needs %s: %v", tool, err)
	}
}

// Path is Need for a program on the PATH, and returns where it is.
func Path(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	Need(t, program, err)
	return path
}
