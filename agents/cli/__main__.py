"""`python -m battleship_agents.cli` is the same as `battleship`."""

from . import main

if __name__ == "__main__":
    main()
