"""`python train.py CONFIG [key=value ...] [--resume]` is the same as `battleship train`."""

import sys

from battleship_agents.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
