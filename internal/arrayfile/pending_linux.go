package arrayfile

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openUnnamed returns a file on the file system of dir that giveName can put there, or nil if there can be none.
func openUnnamed(dir string, mode fs.FileMode) *os.File {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(descriptorPath(file)); err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

func descriptorPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

func giveName(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// reserve allocates the blocks for a write at once, which is quicker than page by page.
// If that fails for want of space, so will the write.
func reserve(file *os.File, offset int64, size int) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, int64(size))
}

// startFlush asks for bytes to go to the disk, and does not wait for that.
func startFlush(file *os.File, offset int64, size int) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, int64(size), unix.SYNC_FILE_RANGE_WRITE)
}
