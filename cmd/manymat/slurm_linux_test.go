package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var withSlurm = flag.Bool("slurm", false, "start a Slurm cluster of one node on loopback, which takes root, and test on it")

const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=%[1]s/munge.sock,cred_expire=5
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/ctld.pid
SlurmdPidFile=%[1]s/d.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=4
PartitionName=p Nodes=n1 Default=YES State=UP
`

// output runs a program, and returns what it prints.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func startDaemon(t *testing.T, program string, args ...string) {
	var log strings.Builder
	daemon := exec.Command(program, args...)
	daemon.Stdout, daemon.Stderr, daemon.SysProcAttr = &log, &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	must(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		if err := daemon.Wait(); t.Failed() {
			t.Logf("%s: %v\n%s", program, err, &log)
		}
	})
}

func queued(t *testing.T, filters ...string) []string {
	return strings.Fields(output(t, "squeue", append(filters, "--noheader", "--array", "--format=%i")...))
}

func startSlurm(t *testing.T) {
	// The daemons listen on the address of the host's name.
	host, err := os.Hostname()
	must(t, err)
	for line := range strings.Lines(output(t, "getent", "--service=files", "ahostsv4", host)) {
		if address := net.ParseIP(strings.Fields(line)[0]); !address.IsLoopback() {
			t.Fatalf("%s is %v in /etc/hosts, so Slurm would listen beyond loopback", host, address)
		}
	}
	dir, err := os.MkdirTemp("", "slurm") // That of the test is closed to others, which munged refuses.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	in := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.Mkdir(in("state"), 0o755))
	must(t, os.Mkdir(in("spool"), 0o755))
	must(t, os.WriteFile(in("slurm.conf"), fmt.Appendf(nil, slurmConf, dir, freePort(t), freePort(t)), 0o644))
	t.Setenv("SLURM_CONF", in("slurm.conf"))

	output(t, "mungekey", "--create", "--keyfile", in("munge.key"))
	startDaemon(t, "munged", "--foreground", "--socket", in("munge.sock"), "--key-file", in("munge.key"), "--pid-file", in("munge.pid"), "--seed-file", in("munge.seed"))
	eventually(t, "munged listens", func() bool { return exec.Command("munge", "--no-input", "--socket", in("munge.sock")).Run() == nil })
	startDaemon(t, "slurmctld", "-D")
	startDaemon(t, "slurmd", "-D", "-N", "n1")
	eventually(t, "the node is idle", func() bool {
		out, _ := exec.Command("sinfo", "--noheader", "--format=%t").Output()
		return string(out) == "idle\n"
	})
	t.Cleanup(func() {
		output(t, "scancel", "--partition=p")
		eventually(t, "the queue is empty", func() bool { return len(queued(t)) == 0 })
	})
}

// TestRealSlurm requeues one task and kills another, and submits again.
func TestRealSlurm(t *testing.T) {
	if !*withSlurm {
		t.Skip("needs -slurm")
	}
	program := filepath.Join(t.TempDir(), "my bin", "manymat")
	output(t, "go", "build", "-o", program, ".")
	inNewDirectory(t)
	startSlurm(t)

	// No shell may read the quotes, the semicolon or the dollar.
	const state = `it's 100%a; $(touch hacked)`
	job := []string{"sweep", "--n", "4", "--count", "2e7", "--matrix", "X + X' / 2", "--entries", "normal", "--device", "cpu", "--json",
		"--hist", "count(imag(eigvals(A)) == 0)", "--mean", "det([A[0,0], 1; 2, 3])", "--max", "trace(A)"}
	submission := slices.Concat(job, []string{"--state", state, "--checkpoint", "50ms", "--threads", "1", "-o", "counts.npz", "--slurm", "3", "--", "--job-name=a b"})
	var submitted struct {
		Array, Merge, Log string
		Shards            []int
	}
	must(t, json.Unmarshal([]byte(output(t, program, submission...)), &submitted))
	task := func(number int) string { return fmt.Sprint(submitted.Array, "_", number) }
	log := func(number int) string { return string(read(t, fmt.Sprintf("%s/slurm/shard-%d.log", state, number))) }
	shard := func(number int) os.FileInfo {
		info, _ := os.Stat(fmt.Sprintf("%s/shard-%d-of-3", state, number))
		return info
	}
	eventually(t, "two tasks have a checkpoint", func() bool { return shard(0) != nil && shard(1) != nil })
	output(t, "scontrol", "requeue", task(0))
	output(t, "scancel", "--signal=KILL", "--batch", task(1))
	refusal, _ := exec.Command(program, submission...).CombinedOutput()
	mustContain(t, string(refusal), "job "+submitted.Array+" is still working")
	if named := queued(t, "--name=a b"); !slices.Contains(named, submitted.Merge) {
		t.Errorf("the jobs that got sbatch's option are %v", named)
	}

	eventually(t, "the queue is empty", func() bool { return len(queued(t)) == 0 })
	mustContain(t, log(0), "the same command resumes", "resuming after")
	mustContain(t, string(read(t, submitted.Log)), "shard 1/3 is unfinished")
	before := []os.FileInfo{shard(0), shard(2)}

	must(t, json.Unmarshal([]byte(output(t, program, submission...)), &submitted))
	eventually(t, "the queue is empty", func() bool { return len(queued(t)) == 0 })
	if !slices.Equal(submitted.Shards, []int{1}) || !slices.EqualFunc(before, []os.FileInfo{shard(0), shard(2)}, os.SameFile) {
		t.Errorf("the second submission has the shards %v, or has rewritten others", submitted.Shards)
	}
	mustContain(t, log(1), "resuming after")
	want := output(t, program, job...)
	if merged, again := strings.TrimSpace(string(read(t, submitted.Log))), output(t, program, submission...); merged != want || again != want {
		t.Errorf("the merge gives\n%s\na third submission\n%s\nand one process\n%s", merged, again, want)
	}
	if got := files(t); !slices.Equal(got, []string{"counts.npz", state}) {
		t.Errorf("the files are %q", got)
	}
}
