"""The machine around a game: files, spreadsheets, the terminal and free memory."""
