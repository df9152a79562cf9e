package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/manymat/manymat/internal/race"
)

const lineVariable = "MANYMAT_TEST_LINE"

// TestAsProcess is the program, in a process that another test has started.
func TestAsProcess(t *testing.T) {
	line := os.Getenv(lineVariable)
	if line == "" {
		t.Skip("runs only in a process of its own")
	}
	if line, found := strings.CutPrefix(line, "limited "); found {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: 1000}))
		os.Exit(run(t.Context(), strings.Fields(line), os.Stdout, os.Stderr))
	}
	os.Args = strings.Fields("manymat " + line)
	main()
}

func process(t *testing.T, line string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestAsProcess$")
	cmd.Env = append(os.Environ(), lineVariable+"="+line)
	return cmd
}

// npyHeader starts a file of count 4×4 matrices of float64.
func npyHeader(count int) []byte {
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, 4, 4)}", count))
}

func TestPipes(t *testing.T) {
	inNewDirectory(t)
	for _, format := range []string{"npy", "npz", "mat", "mtx", "csv"} {
		stdout, _ := command(t, exitDone, "gen identity --n 2 -o - --format "+format)
		cmd := process(t, "det - --format txt")
		cmd.Stdin = strings.NewReader(stdout)
		if got, err := cmd.CombinedOutput(); err != nil || string(got) != "1.0\n" {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
}

func TestSignalsLeaveTheOutputAsItWas(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: exitError, syscall.SIGKILL: -1} {
		inNewDirectory(t)
		saveText(t, map[string]string{"x.npy": "precious"})
		cmd := process(t, "det - -o x.npy --device cpu")
		stdin, err := cmd.StdinPipe()
		must(t, errors.Join(err, cmd.Start()))
		// By the time that it has taken this much, it has written some results.
		_, err = stdin.Write(append(npyHeader(1e6), make([]byte, 24<<20)...))
		must(t, errors.Join(err, cmd.Process.Signal(signal)))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != code || string(read(t, "x.npy")) != "precious" {
			t.Errorf("%v: %v, and the output is %q", signal, cmd.ProcessState, read(t, "x.npy"))
		}
		if signal == syscall.SIGINT && len(files(t)) != 1 {
			t.Errorf("left %v", files(t))
		}
	}
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskLeavesTheInputAsItWas(t *testing.T) {
	inNewDirectory(t)
	command(t, exitDone, "gen spd --n 4 --batch 100 -o a.npy")
	before, cmd := read(t, "a.npy"), process(t, "limited inv a.npy -o a.npy")
	output, _ := cmd.CombinedOutput()
	mustContain(t, string(output), "cannot write a.npy: file too large")
	if cmd.ProcessState.ExitCode() != exitError || !bytes.Equal(read(t, "a.npy"), before) || len(files(t)) != 1 {
		t.Errorf("%v, and left %v", cmd.ProcessState, files(t))
	}
}

func TestALargeFileNeedsLittleMemory(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector needs much memory")
	}
	inNewDirectory(t)
	const count = 5 << 20 // 640 MiB, all of it a hole
	must(t, os.WriteFile("a.npy", npyHeader(count), 0o644))
	must(t, os.Truncate("a.npy", 128+count*128))
	cmd := process(t, "matmul a.npy a.npy --device cpu")
	stdout, err := cmd.CombinedOutput()
	must(t, err)
	mustContain(t, string(stdout), "[5242879]\n  0  0  0  0\n")
	if kib := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; kib > 512<<10 {
		t.Errorf("it took %d KiB", kib)
	}
}

func TestTerminal(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there are no pseudo-terminals:", err)
	}
	defer func() { _ = screen.Close() }()
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	must(t, errors.Join(err, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)))
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)

	var log bytes.Buffer
	for _, w := range []io.Writer{terminal, &log} {
		bar := progress{w: w, total: 200, start: time.Now().Add(-time.Minute)}
		bar.set(50)
		bar.close()
	}
	code := run(t.Context(), strings.Fields("gen normal --n 2 -o -"), terminal, terminal)
	must(t, terminal.Close())
	shown, _ := io.ReadAll(screen) // It ends with an error, once the other side is closed.
	mustContain(t, string(shown), "25%", "standard output is a terminal")
	if code != exitUsage || log.Len() > 0 {
		t.Errorf("exit %d, and a log got %q", code, &log)
	}
}
