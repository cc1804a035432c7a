"""Tables about a fitted tree of either engine: segments, rules, importance, gains and validation."""
