"""What any program needs: YAML files, executors, plots, the terminal, seeds and importing."""
