"""Tell ABC music from the prose that tune books have around it.

The standard allows text only after a blank line, and books also have music there. Any of the
letters h to w may be a decoration, so they show prose only where they stand as in a word.
"""

import re

# Chord symbols, annotations and decorations. A lone `!` is an old sign for a line break.
QUOTED = r'"(?:\\"(?=[A-Za-z])|[^"])*"'
DECORATION = r"![^!\s|]*!|!(?=[^!|]*[h-tw])[^!|]*!|\+[^+\s|]*\+"
INLINE_FIELD = r"\[[A-Za-z]:[^\]\[]*\]"
ANNOTATION = re.compile(f"{QUOTED}|{DECORATION}|{INLINE_FIELD}")

RARE_LETTER = re.compile("[h-tw]")  # no note, rest or standard decoration is written with these
NOTE_LETTER = re.compile("[A-Ga-g]")
BAR_LINE = re.compile(r"\||::")
WORD = re.compile(r"(?<![^\s|\]:(])[A-Za-z][a-z]+(?![^\s.,;:!?)|])")
# A decoration stands before a note, and seldom before another.
MISPLACED_LETTER = re.compile(r"[h-tw]{2}|[h-tw]([a-g]?y)?\Z|\ACoda\Z")
NOTATION = re.compile(r"[A-Ga-g][,']*[0-9/<>]|[\^_=\[a-z][A-G]|[\^_][a-g]|[A-G]{2}|\\\Z")
# A number or a decoration that belongs to no note, or a letter that ABC does not use.
NOT_NOTATION = re.compile(
    r"(?<![^\s.#])[0-9]+(?![0-9A-Ga-g\[\]])|[H-WY.](?!\S)|[H-W]{2}[A-Z]|[^\W -~]|@[a-z]"
)
FINAL_BAR_LINE = re.compile(r"(\|\]|\|\||:\|)[^A-Ga-g|]*\Z")


def without_remarks(music: str) -> str:
    """A line of music, bare of annotations, without words such as "twice" that stand in it."""
    if not RARE_LETTER.search(music):
        return music
    last_bar_line = music.rfind("|")
    if last_bar_line >= 0 and _words(music[last_bar_line:]):
        return music[:last_bar_line] + re.split(r"[\s(A-Za-z]", music[last_bar_line:])[0]
    return WORD.sub(lambda word: "" if MISPLACED_LETTER.search(word[0]) else word[0], music)


def is_prose(line: str, last_barred: str, *, after_blank: bool) -> bool:
    """Whether a line of a tune's body, bare of annotations, is text.

    `last_barred` is the latest line of the tune's music that has a bar line, if any.
    """
    has_rare_letters = bool(RARE_LETTER.search(line))
    if BAR_LINE.search(line):
        if not has_rare_letters:
            return False
        barred = line[: line.rfind("|")] if "|" in line else line
        if not _words(barred):
            return bool(_words(line)) and not NOTE_LETTER.search(barred)
        in_words = sum(len(word) for word in WORD.findall(line) if RARE_LETTER.search(word))
        return in_words >= len(NOTE_LETTER.findall(WORD.sub("", line)))
    if has_rare_letters and (_words(line) or not NOTATION.search(line)):
        return True
    if (after_blank or last_barred) and NOT_NOTATION.search(line):
        return True
    if after_blank and last_barred:
        return bool(FINAL_BAR_LINE.search(last_barred[-16:])) or not NOTATION.search(line)
    return False


def _words(text: str) -> list[str]:
    return [word for word in WORD.findall(text) if MISPLACED_LETTER.search(word)]
