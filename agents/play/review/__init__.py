"""The review of a recorded game: how well each shot was aimed, and how well the fleet hid."""
