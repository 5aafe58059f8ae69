"""The game for people: one flow, `match`, shown line by line in `plain` or full-screen in `app`."""
