"""The line-by-line front end, for any terminal, a pipe or a screen reader."""
