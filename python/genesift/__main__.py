"""`python -m genesift`."""

from genesift.cli import main

if __name__ == "__main__":
    main()
