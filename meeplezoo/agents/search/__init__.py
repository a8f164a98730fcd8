"""Tree search: information-set MCTS (ISMCTS), alone or guided by a network."""
