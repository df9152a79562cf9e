package algo

// SweepLimit lets a test cut iterations short.
var SweepLimit = &sweepLimit
