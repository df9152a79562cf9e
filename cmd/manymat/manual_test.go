package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestReadme runs the README's commands on files, and holds its Go to a runnable example.
func TestReadme(t *testing.T) {
	plain := strings.NewReplacer("\t", "", "\r", "")
	readme, examples := plain.Replace(string(read(t, "../../README.md"))), plain.Replace(string(read(t, "../../example_test.go")))

	_, code, _ := strings.Cut(readme, "```go\n")
	if code, _, _ = strings.Cut(code, "```"); code == "" || !strings.Contains(examples, code) {
		t.Errorf("example_test.go lacks the README's code:\n%s", code)
	}

	inNewDirectory(t)
	for line := range strings.Lines(readme) {
		if arguments, ok := strings.CutPrefix(line, "go run ./cmd/manymat "); ok && strings.Contains(line, ".npy") {
			command(t, exitDone, arguments)
		}
	}
	mustContain(t, string(read(t, "inverses.npy")[:128]), "(10000, 8, 8)")
}

func TestVersion(t *testing.T) {
	stdout, _ := command(t, exitDone, "--version")
	mustContain(t, stdout, "manymat version ", runtime.Version())
}

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	return append(pages, "../../README.md")
}

func TestManualNamesRealFlags(t *testing.T) {
	calls := regexp.MustCompile("(?m)(?:^|[`/]|\\| )manymat ([a-z]+)( [^`|\n]*)")
	flags, root := regexp.MustCompile(`[ \[]--([a-z-]+)`), rootCommand()
	addCompletion(root)
	for _, page := range manualPages(t) {
		for _, call := range calls.FindAllStringSubmatch(string(read(t, page)), -1) {
			ours, _, _ := strings.Cut(call[2], " -- ")
			for _, flag := range flags.FindAllStringSubmatch(ours, -1) {
				if cmd, _, err := root.Find(call[1:2]); err != nil || cmd.Flag(flag[1]) == nil && flag[1] != "help" {
					t.Errorf("%s: manymat %s has no --%s", page, call[1], flag[1])
				}
			}
		}
	}
}

func TestManualLinks(t *testing.T) {
	links, headings := regexp.MustCompile(`\]\(([^):# ]*)(?:#([^) ]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*\S)`)
	code, punctuation := regexp.MustCompile("(?s)```.*?```|`[^`]*`"), regexp.MustCompile(`[^\pL\d -]`)
	for _, page := range manualPages(t) {
		for _, link := range links.FindAllStringSubmatch(code.ReplaceAllString(string(read(t, page)), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.ContainsFunc(headings.FindAllStringSubmatch(string(read(t, target)), -1), func(heading []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, link[2])
			}
		}
	}
}
