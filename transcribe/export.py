"""Write a transcription in each output format."""

from pathlib import Path

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import family_name, program_name
from songsearch._transcribe.engraving.abc_writer import to_abc
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.musicxml import to_musicxml
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch._transcribe.io.note_tables import save_csv, save_note_sequence


def save_sheet(source: Source, path: Path, file_format: str) -> None:
    """Write "musicxml", "abc" or "pdf"."""
    sheet = lay_out(source)
    match file_format:
        case "musicxml":
            path.write_text(to_musicxml(sheet), encoding="utf-8")
        case "abc":
            path.write_text(to_abc(sheet), encoding="utf-8")
        case "pdf":
            from songsearch._transcribe.engraving.pdf import save_pdf  # Verovio and Matplotlib

            save_pdf(sheet, path)
        case _:
            raise ValueError(f"no such format: {file_format}")


def save_notes(
    path: Path, file_format: str, *, played: Music, written: Music, is_score: bool
) -> None:
    """Write "mid", "json", "csv", "png" or "svg", none of which is quantised.

    `played` has the pitches as they were sung, and `written` the whole ones that were meant.
    A score's programs name its instruments, whereas a transcription's only stand for families.
    """
    namer = program_name if is_score else family_name
    match file_format:
        case "mid":
            save_midi(written, path, namer)
        case "json":
            save_note_sequence(written, path)
        case "csv":
            save_csv(played.notes, path)
        case "png" | "svg":
            from songsearch._transcribe.engraving.piano_roll import save_piano_roll  # Matplotlib

            save_piano_roll(played, path, namer)
        case _:
            raise ValueError(f"no such format: {file_format}")
