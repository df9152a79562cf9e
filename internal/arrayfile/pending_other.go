//go:build !linux

package arrayfile

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux has files without names, and a way to start a flush without waiting for it.

func openUnnamed(string, fs.FileMode) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }

func startFlush(*os.File, int64, int) {}
