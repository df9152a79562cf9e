// Command chart remakes the manual's tables and plots of speed from the timings in docs/data. Run it in the
// root of a checkout.
package main

import (
	"log"
	"os"
	"path/filepath"
)

// pages are those whose tables follow the timings.
var pages = []string{"README.md", "docs/performance.md"}

func main() {
	log.SetFlags(0)
	if err := run("."); err != nil {
		log.Fatal(err)
	}
}

func run(root string) error {
	machines, err := readMachines(root)
	if err != nil {
		return err
	}
	for _, page := range pages {
		path := filepath.Join(root, page)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		refreshed, err := refresh(string(text), machines)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(refreshed), 0o644); err != nil {
			return err
		}
	}
	return drawAll(filepath.Join(root, "docs"), machines)
}
