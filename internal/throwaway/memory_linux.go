package throwaway

import "syscall"

// MemoryDir returns a directory held in memory, where a clone costs a quarter less, or "" if there is
// none with room. A container's has only 64 MB unless it was given more.
func MemoryDir() string {
	const dir, needed = "/dev/shm", 4 << 30
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil || stat.Bavail*uint64(stat.Bsize) < needed {
		return ""
	}
	return dir
}
