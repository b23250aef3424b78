"""`python -m songsearch …` is `songsearch …`."""

from songsearch.commands import main

if __name__ == "__main__":
    main()
