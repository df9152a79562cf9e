package spectrum

// SweepLimit lets a test cut iterations short.
var SweepLimit = &sweepLimit
