"""Music whose notes are known."""

import av
import numpy as np
import pretty_midi
from scipy.signal import fftconvolve

from songsearch._symbolic_search.melody.lines import top_line
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch.demo import TUNES as DEMO_ABC
from songsearch.display.synthesis import hum, strike

TUNES = {tune.tags["title"]: tune for tune in map(read_abc, abc_tunes(DEMO_ABC.read_bytes()))}


def melody(pitches, lengths=0.5, start=0.0):
    edges = start + np.cumsum([0, *np.broadcast_to(lengths, len(pitches))])
    return make_notes(edges[:-1], edges[1:], pitches)


def performed(notes, semitones=0, speed=1.0, start=0.3):
    notes, first = notes.copy(), notes["onset"][0]
    notes["pitch"] += semitones
    for edge in ("onset", "offset"):
        notes[edge] = start + (notes[edge] - first) / speed
    return notes


def random_piece(seed, seconds=16):
    """A tune over two-note chords."""
    rng, scale = np.random.default_rng(seed), np.array([0, 2, 4, 5, 7, 9, 11, 12])
    top = melody(
        67 + rng.choice(scale, 4 * seconds), rng.choice([0.25, 0.25, 0.5], 4 * seconds), 0.3
    )
    bass = melody(43 + rng.choice(scale, seconds), 1.0, 0.3)
    return join_notes([top[top["offset"] < seconds], bass, performed(bass, 16)])


def found_share(truth, heard, seconds=0.05):
    """The share of `truth` that has a note of its pitch at its time in `heard`."""
    close = np.abs(truth["onset"][:, None] - heard["onset"]) <= seconds
    return (close & (np.abs(truth["pitch"][:, None] - heard["pitch"]) <= 0.5)).any(axis=1).mean()


def midi_file(path, *parts):
    midi = pretty_midi.PrettyMIDI(resolution=480)
    for notes in parts:
        midi.instruments.append(pretty_midi.Instrument(int(notes["program"][0])))
        midi.instruments[-1].notes = [
            pretty_midi.Note(80, round(pitch), onset, offset)
            for onset, offset, pitch, *_ in notes.tolist()
        ]
    midi.write(str(path))
    return path


def audio_file(path, samples, codec="pcm_s16le", rate=SAMPLE_RATE, container=None, **tags):
    """`samples` is mono, or has a row for each of two channels."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = ("mono", "stereo")[len(samples) - 1]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(str(path), "w", container) as file:
        file.metadata.update(tags)
        stream = file.add_stream(codec, rate, layout=layout)
        file.mux(stream.encode(frame) + stream.encode(None))
    return path


def drum_loop(bars, beat=0.5, metre=4):
    """Synthetic kick on the first beat, snare on the even ones, hi-hat on every eighth."""
    rng, t = np.random.default_rng(0), np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    hiss = rng.normal(size=len(t) + 3)
    sounds = {
        36: np.sin(2 * np.pi * (55 * t - 2.5 * np.exp(-t / 0.02))) * np.exp(-t / 0.08),
        38: (0.25 * hiss[3:] + 0.5 * np.sin(2 * np.pi * 195 * t)) * np.exp(-t / 0.05),
        42: 0.04 * np.diff(hiss, 3) * np.exp(-t / 0.025),
    }
    hits = [(eighth / 2, 42) for eighth in range(2 * bars * metre)]
    hits += [(count, 38 if count % metre % 2 else 36) for count in range(bars * metre)]
    onset, keys = np.array(hits).T * [[beat], [1]] + [[0.3], [0]]
    audio = np.zeros(int((onset.max() + 1) * SAMPLE_RATE))
    for start, key in zip((onset * SAMPLE_RATE).astype(int), keys, strict=True):
        audio[start : start + len(t)] += 0.5 * sounds[key]
    return audio, make_notes(onset, onset + 0.1, keys, is_drum=True)


def band(notes, seed=0):
    """A recording with a sound of its own: struck strings in a room, and a voice on the tune."""
    rng, sound = np.random.default_rng(seed), strike(notes)
    voice = hum(top_line(notes), seed)[: len(sound)]
    sound[: len(voice)] += voice
    room = rng.normal(size=3000) * np.exp(-np.arange(3000) / 600) / 30
    return 0.5 * (sound + fftconvolve(sound, room)[: len(sound)])


def song_form(form, seed=0, beat=0.5):
    """Eight bars of chords and tune for each letter; the same letter is the same music."""
    parts, scale = [], np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16, 17, 19])
    for i, letter in enumerate(form):
        rng, start = np.random.default_rng([seed, ord(letter)]), i * 32 * beat
        roots = rng.choice(rng.integers(7, size=3), 8)
        parts += [
            melody(up + scale[roots + step], 4 * beat, start)
            for up, step in ((36, 0), (48, 2), (48, 4))
        ]
        tune = melody(67 + rng.choice(scale[:8], 64), beat * rng.choice([0.5, 1, 1, 2], 64), start)
        parts.append(tune[tune["offset"] <= start + 32 * beat])
    return join_notes(parts)
