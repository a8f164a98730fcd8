"""The names and numbers of Basilica."""

COLOURS = ("yellow", "blue", "red", "green")
NUM_COLOURS = len(COLOURS)

ORDERS = ("recruit", "move", "confuse", "recall", "promote", "glass", "scaffold", "destroy")
RECRUIT, MOVE, CONFUSE, RECALL, PROMOTE, GLASS, SCAFFOLD, DESTROY = range(len(ORDERS))
NUM_ORDERS = len(ORDERS)

RANKS = ("architect", "mason", "carpenter", "squire")
ARCHITECT, MASON, CARPENTER, SQUIRE = range(len(RANKS))
NUM_RANKS = len(RANKS)

NONE = -1  # No tile, cell, order or rank.

SEATS = 2
SLOTS = 3
BUILDERS = 5
STARTING_COINS = 1
SCAFFOLDS = 8
WINDOWS = 12
ACTIONS_PER_TURN = 3

WINDOW_POINTS = 2
SQUIRE_POINTS = 4
STEPS_PER_SCORING = 10
LAST_STEP = 30
ROWS_REMOVED = 2

MIN_TILES = 2 * SLOTS + 1
MAX_TILES = 96
