"""The rules of Istanbul. They import nothing from the game's other folders."""
