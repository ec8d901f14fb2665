"""`python -m cutline` is the `cutline` command."""

from cutline.cli.app import main

main()
