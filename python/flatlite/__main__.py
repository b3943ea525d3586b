"""`python -m flatlite` is the command line."""

from ._program import main

main()
