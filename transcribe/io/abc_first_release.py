"""The text by which release 0.1 knew an ABC tune. Its catalogues hold hashes of it.

That release took some lines of music for prose, and some prose for music. This must not change.
"""

import re

FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
COMMENT = re.compile(r"(?<!\\)%.*")
ANNOTATION = re.compile(r'"[^"]*"|![^!\s|]*!|\+[^+\s|]*\+|\[[A-Za-z]:[^\]\[]*\]')
RARE_LETTER = re.compile("[h-tw]")


def first_release_text(section: str, defaults: list[str]) -> str:
    """`section` is all that follows a tune's `X:` line, and `defaults` the file header's fields."""
    lines: list[str] = []
    after_blank = has_key = False
    for line in section.splitlines():
        bare = COMMENT.sub("", line).strip()
        if not FIELD.match(bare) and len(RARE_LETTER.findall(ANNOTATION.sub("", bare))) > 1:
            if after_blank and has_key:
                break
        elif bare:
            lines.append(bare)
            has_key = has_key or bare.startswith("K:")
        after_blank = not line
    named = {line[:2] for line in lines}
    inherited = "".join(f"{line}\n" for line in defaults if line[:2] not in named)
    return inherited + "\n".join(lines) + "\n"
