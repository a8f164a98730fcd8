"""The command line, one file for each command.

Each has `add_arguments(parser)` and `run(arguments)`, and imports its real work only in `run`,
so that `--help` is instant.
"""
