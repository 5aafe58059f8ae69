"""The screens other than the battle, one to a file."""
