//go:build unix && !linux

package throwaway

// MemoryDir returns "": only Linux has a directory in memory at a known path.
func MemoryDir() string { return "" }
