"""One game: its referee, record and history, and tracking it with no fleet."""
