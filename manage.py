#!/usr/bin/env python
"""The same entry point as the installed `winnow` command."""

from winnow.cli import main

if __name__ == "__main__":
    main()
