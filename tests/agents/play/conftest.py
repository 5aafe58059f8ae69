from driving import battleship, data_folder

__all__ = ["battleship", "data_folder"]
