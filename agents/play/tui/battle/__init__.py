"""The battle screen, and the state that it keeps beside the session."""
