"""The game for people: one flow, `session`, shown by `line_by_line` or full-screen by `app`."""
