"""`python -m battleship_agents.cli` is the same as `battleship`."""

if __name__ == "__main__":
    from . import main

    main()
