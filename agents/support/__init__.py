"""What any program needs: results, plots, the terminal, executors, seeds and importing."""
