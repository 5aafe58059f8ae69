"""The built-in trunks, which map observations to `(batch, channels, rows, cols)` features."""
