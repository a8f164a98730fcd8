"""The rules of Basilica. They import nothing from the game's other folders."""
