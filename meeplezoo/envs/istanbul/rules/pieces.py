"""The names and numbers of Istanbul. Tables by player count begin with two unused entries."""

import numpy as np

MIN_PLAYERS, MAX_PLAYERS = 2, 5

GOODS = ("fabric", "spice", "fruit", "jewelry")
FABRIC, SPICE, FRUIT, JEWELRY = range(len(GOODS))
NUM_GOODS = len(GOODS)

PLACE_NAMES = {
    1: "wainwright",
    2: "fabric warehouse",
    3: "spice warehouse",
    4: "fruit warehouse",
    5: "post office",
    6: "caravansary",
    7: "fountain",
    8: "black market",
    9: "tea house",
    10: "large market",
    11: "small market",
    12: "police station",
    13: "sultan's palace",
    14: "small mosque",
    15: "great mosque",
    16: "gemstone dealer",
}
WAINWRIGHT, FABRIC_WAREHOUSE, SPICE_WAREHOUSE, FRUIT_WAREHOUSE = range(1, 5)
POST_OFFICE, CARAVANSARY, FOUNTAIN, BLACK_MARKET = range(5, 9)
TEA_HOUSE, LARGE_MARKET, SMALL_MARKET, POLICE_STATION = range(9, 13)
SULTANS_PALACE, SMALL_MOSQUE, GREAT_MOSQUE, GEMSTONE_DEALER = range(13, 17)
PLACES = len(PLACE_NAMES)
NOWHERE = 0
EVERY_PLACE = sum(1 << place for place in PLACE_NAMES)

SIDE = 4
LAYOUTS = {
    "short": (15, 5, 2, 14, 4, 12, 7, 3, 8, 6, 11, 9, 13, 10, 1, 16),
    "long": (16, 2, 8, 11, 15, 7, 6, 4, 3, 5, 12, 1, 10, 9, 14, 13),
    "ordered": tuple(PLACE_NAMES),
}

_COPIES = {
    "good": 4,
    "lira": 4,
    "sultan": 2,
    "post": 2,
    "gemstone": 2,
    "family": 2,
    "stay": 2,
    "far": 4,
    "assistant": 2,
    "market": 2,
}
CARDS = tuple(_COPIES)
GOOD_CARD, LIRA_CARD, SULTAN_CARD, POST_CARD, GEMSTONE_CARD = range(5)
FAMILY_CARD, STAY_CARD, FAR_CARD, ASSISTANT_CARD, MARKET_CARD = range(5, 10)
CARD_KINDS = len(CARDS)
CARD_COPIES = np.array(list(_COPIES.values()))
DECK_SIZE = sum(_COPIES.values())

RUBIES_TO_END = np.array([0, 0, 6, 5, 5, 5])
FIRST_SULTAN_DEMAND = np.array([0, 0, 5, 5, 4, 4])
# By version. A ruby covers the marked space of the track too, which istanbul_v0 overlooks.
FIRST_GEMSTONE_PRICE = np.array([[0, 0, 16, 15, 13, 13], [0, 0, 15, 14, 12, 12]])
# What each mosque tile shows, top first; 0 marks the end of the stack. A mosque has as many
# rubies as its stacks have tiles, so one is always left for a player who completes a pair.
MOSQUE_STACKS = np.array(
    [[0] * 5, [0] * 5, [2, 4, 0, 0, 0], [2, 3, 4, 0, 0], [2, 3, 4, 5, 0], [2, 3, 4, 5, 0]]
)
LAST_SULTAN_DEMAND = 10
LAST_GEMSTONE_PRICE = 23

ANY_GOOD = NUM_GOODS
_SULTAN_ROW = (JEWELRY, FABRIC, SPICE, FRUIT, ANY_GOOD) * 2
# By the length of the demand: how many of each good, and then of any good.
SULTAN_DEMANDS = np.array(
    [[_SULTAN_ROW[:n].count(good) for good in range(ANY_GOOD + 1)] for n in range(12)]
)

# Fabric, spice, fruit, jewelry, lira.
MAIL = np.array(
    [[0, 1, 1, 0, 2], [1, 0, 1, 0, 2], [1, 0, 1, 0, 3], [1, 0, 0, 1, 3], [1, 0, 0, 1, 4]]
)
MAIL_LIRA = NUM_GOODS
MAIL_OFFERS = len(MAIL)

# By market, the large one first.
MARKETS, DEMAND_TILES, MOST_SOLD = 2, 5, 5
DEMANDS = np.array(
    [
        [[1, 1, 1, 2], [1, 1, 0, 3], [2, 1, 0, 2], [1, 0, 1, 3], [2, 0, 1, 2]],
        [[1, 2, 1, 1], [1, 2, 2, 0], [0, 2, 2, 1], [1, 1, 2, 1], [1, 3, 1, 0]],
    ]
)
SALE_PRICES = np.array([[0, 3, 7, 12, 18, 25], [0, 2, 5, 9, 14, 20]])

JEWELRY_FOR_ROLL = np.array([0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3])
LOWEST_CALL, HIGHEST_CALL = 3, 12
TEA_HOUSE_CONSOLATION = 2
TURNED_DIE = 4

ASSISTANTS = 4
FIRST_SEAT_LIRA = 2
MOST_LIRA = 100_000_000  # Beyond any game that is played, and within what an observation shows.
MOST_RUBIES = 40
FIRST_CAPACITY, FULL_CAPACITY = 2, 5
EXTENSION_PRICE = 7
FEE = 2  # For a merchant, the governor, the smuggler, and the spice and fruit tiles.
FAMILY_REWARD = 3
LIRA_ON_CARD = 5
NEUTRAL_STARTS = (SMALL_MOSQUE, GREAT_MOSQUE, GEMSTONE_DEALER)
NEUTRALS = len(NEUTRAL_STARTS)

DEFAULT_MAX_ROUNDS, MOST_ROUNDS = 100, 10_000
