//go:build unix && !linux

package testdb

// Only Linux has a directory in memory at a known path.
func memoryDir() string { return "" }
