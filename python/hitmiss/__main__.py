"""`python -m hitmiss`."""

from hitmiss._cli import main

if __name__ == "__main__":
    main()
