"""Files and values as they come from users: atomic writes, YAML, versioned JSON, arguments."""
