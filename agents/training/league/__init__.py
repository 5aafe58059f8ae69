"""League self-play: shooters and placers that learn against each other."""
