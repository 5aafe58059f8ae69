"""The game for people: a `session` and a table of `commands`, shown by `plain` or by `tui`."""
