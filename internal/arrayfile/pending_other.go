//go:build !linux

package arrayfile

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux has files without names, and these ways to speed up a write.

func openUnnamed(string, fs.FileMode) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }

func reserve(*os.File, int64, int) {}

func startFlush(*os.File, int64, int) {}
