"""`songsearch demo`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from typer import Exit

from songsearch.commands.output import NO_MATCH, say, tell
from songsearch.commands.search import print_result
from songsearch.library import Library


def demo() -> None:
    """Build a small catalogue in a scratch folder, and search it with audio."""
    from songsearch.demo import make_demo

    tell("Making a catalogue of public-domain tunes. The first search also compiles the matchers.")
    with TemporaryDirectory(prefix="songsearch-") as scratch:
        music, queries = make_demo(Path(scratch))
        with Library(Path(scratch, "demo.db"), cache=scratch) as library:
            library.add(music, jobs=1)
            results = {story: library.search(query, top=3) for story, query in queries.items()}
    for story, result in results.items():
        print_result(replace(result, query=story))
    say("Now with your own music: songsearch add FOLDER, then songsearch search QUERY.wav")
    raise Exit(0 if all(result.matched for result in results.values()) else NO_MATCH)
