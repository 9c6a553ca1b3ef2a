package lock

// IsDown reports whether r has seen Redis fail, without a call that would itself find out.
func IsDown(r *Redis) bool { return r.down.Load() }
