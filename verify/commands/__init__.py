"""One module for each command. Each parses options, calls the Python API and prints."""
