"""Naming recordings from clips, beside tuned audfprint: `python -m benchmarks.clips DATA WORK`."""

import json
import time
from pathlib import Path

import numpy as np

from benchmarks.copies import add_copies
from benchmarks.harness import Bench
from songsearch import Library, SearchResult
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import pooled
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import magnitudes
from songsearch._transcribe.io.audio import identify_audio, read_audio
from songsearch.display.synthesis import write_wav
from training.data import made_clips
from training.data.made_clips import Clip
from training.data.workspace import load, report, run_parts, stems_of

SEED = 1  # the fit used 0
FINGERPRINTS = "fingerprint,stretched"
NOISY_SECONDS = (10, 5, 2)
WARM_UP_QUERIES = 5
COPIES = 9000

MEL_BANDS = 64
MEL_WINDOW_SAMPLES = 1024
MEL_POOLED_FRAMES = 3
MEL_TRACK_FRAMES = 312  # 30 s

BROADCAST_CLIPS = 40
FILLER_START_SECONDS = 40
FILLER_SECONDS = 20
BROADCAST_NOISE = 0.5  # of the music's standard deviation
BROADCAST_HEADROOM = 12  # standard deviations


def _catalogue(bench: Bench) -> Library:
    return bench.library("gtzan", bench.data / "clips-gtzan" / "catalogue")


def _as_wav(bench: Bench, name: str, files: list[Path]) -> list[Path]:
    """So that decoding costs next to nothing, as it costs the peer nothing."""
    wavs = [bench.folder(name) / f"{file.stem}.wav" for file in files]
    return [w if w.exists() else write_wav(w, load(f)) for w, f in zip(wavs, files, strict=True)]


def _catalogue_wavs(bench: Bench) -> list[Path]:
    files = sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    return _as_wav(bench, "gtzan-wav", files)


def _sets(bench: Bench) -> dict[str, list[Clip]]:
    real = made_clips.real_clips(bench)
    wavs = _as_wav(bench, "real-wav", [clip.path for clip in real])
    sets = {"real": [clip._replace(path=wav) for clip, wav in zip(real, wavs, strict=True)]}
    return sets | {f"noisy {n} s": made_clips.noisy_cuts(bench, n, SEED) for n in NOISY_SECONDS}


def _searched(library: Library, clips: list[Clip], using: str | None) -> list[SearchResult]:
    for clip in clips[:WARM_UP_QUERIES]:
        library.search(clip.path, using=using, log=False)
    return [library.search(clip.path, using=using, log=False) for clip in clips]


def _score(name: str, library: Library, clips: list[Clip], using: str | None = None) -> None:
    results, stems = _searched(library, clips, using), stems_of(library)
    firsts = [stems[result.results[0].id] if result.results else "" for result in results]
    right = np.array([first in clip.targets for first, clip in zip(firsts, clips, strict=True)])
    times = [result.milliseconds["total"] for result in results]
    figures = {
        "top_1": right,
        "confident_when_right": np.array([r.matched for r in results])[right],
    }
    # A duplicate's times may differ, and so may those of a loop that is played again.
    own = [
        (r.results[0], c)
        for r, c, first in zip(results, clips, firsts, strict=True)
        if first == c.targets[0]
    ]
    if np.isnan(clips[0].start):
        figures["top_1_held_out"] = right[[not made_clips.is_fitted(c) for c in clips]]
    else:
        errors = np.array([abs(hit.start - clip.start) for hit, clip in own])
        figures |= {"offset_error": np.median(errors), "within_100_ms": errors < 0.1}
        figures["tempo_within_1_percent"] = np.array(
            [abs((h.tempo_ratio or 0) / c.tempo - 1) < 0.01 for h, c in own]
        )
        figures["pitch_within_10_cents"] = np.array(
            [abs((h.transposition or 0) - 12 * np.log2(c.pitch)) < 0.1 for h, c in own]
        )
    report(name, **figures, median_ms=np.median(times), mean_ms=times)


def accuracy(bench: Bench) -> None:
    library = _catalogue(bench)
    for name, clips in (_sets(bench) | {"altered": made_clips.altered_cuts(bench, SEED)}).items():
        _score(f"{name}, fingerprints", library, clips, FINGERPRINTS)
        _score(f"{name}, fused", library, clips)
    _score("real, notes", library, _sets(bench)["real"], "notes")


def negatives(bench: Bench) -> None:
    clips, library = made_clips.negatives(bench, SEED), _catalogue(bench)
    results = _searched(library, clips, None)
    for clip, result in zip(clips, results, strict=True):
        if result.matched:
            hit = result.results[0]
            print(clip.path.name, hit.matcher, hit.title, hit.confidence, hit.score)
    times = [result.milliseconds["total"] for result in results]
    report("negatives", confident=[result.matched for result in results], mean_ms=times)


def mel_baseline(bench: Bench) -> None:
    """The cosine between mel spectrograms, at the best offset."""
    mels = np.log1p(np.fft.rfftfreq(MEL_WINDOW_SAMPLES, 1 / SAMPLE_RATE) / 700)
    bands = mels[:, None] * (MEL_BANDS + 1) / mels[-1]
    bank = np.maximum(1 - np.abs(bands - np.arange(1, MEL_BANDS + 1)), 0)

    def log_mel(path: Path) -> Floats:
        spectrogram = magnitudes(load(path), MEL_WINDOW_SAMPLES, MEL_WINDOW_SAMPLES // 2)
        level = np.log(pooled(spectrogram @ bank, MEL_POOLED_FRAMES) + 1e-5)
        return level - level.mean(axis=0)

    files = _catalogue_wavs(bench)
    tracks = np.stack([np.resize(log_mel(file), (MEL_TRACK_FRAMES, MEL_BANDS)) for file in files])
    spectra, energy = np.fft.rfft(tracks, axis=1), np.fft.rfft((tracks**2).sum(axis=2))
    right = []
    for clip in _sets(bench)["real"]:
        query = log_mel(clip.path)
        kernel = np.fft.rfft(query, MEL_TRACK_FRAMES, axis=0).conj()
        window = np.fft.rfft(np.ones(len(query)), MEL_TRACK_FRAMES).conj()
        products = np.fft.irfft(np.einsum("tfb,fb->tf", spectra, kernel))
        cosines = products / np.sqrt(np.fft.irfft(energy * window))
        right.append(files[cosines.max(axis=1).argmax()].stem in clip.targets)
    report("real, mel cosine", top_1=right)


def indexing(bench: Bench) -> None:
    files = _catalogue_wavs(bench)
    for file in bench.work.glob("fingerprints.db*"):
        file.unlink()
    run = bench.command(
        "add", files[0].parent, "--fingerprints-only", "--jobs", 1, "--json", db="fingerprints"
    )
    seconds = sum(track.duration for track in bench.library("fingerprints").tracks())
    size = (bench.work / "fingerprints.db").stat().st_size / 1e6
    found = len(json.loads(run.out)["duplicates"])
    report("whole command", audio_a_CPU_second=seconds / run.cpu_seconds, MB=size, duplicates=found)
    started = time.process_time()
    for file in files:
        identify_audio(file)
        list(read_audio(file))
    reading = time.process_time() - started
    report(
        "the same less reading the audio", audio_a_CPU_second=seconds / (run.cpu_seconds - reading)
    )


def peer(bench: Bench) -> None:
    files = _catalogue_wavs(bench)
    sets = _sets(bench)
    asked = [files[0].parent, *(clip.path for clips in sets.values() for clip in clips)]
    pace, *answers = bench.peer("audfprint", "audfprint_matches.py", asked)
    report("audfprint", audio_a_CPU_second=pace["indexing"])
    for name, clips in sets.items():
        own, answers = answers[: len(clips)], answers[len(clips) :]
        right = [answer["best"] in clip.targets for answer, clip in zip(own, clips, strict=True)]
        report(f"{name}, audfprint", top_1=right, median_ms=np.median([a["ms"] for a in own]))


def growth(bench: Bench) -> None:
    small, large = _catalogue(bench), bench.library("gtzan-10000")
    if not len(large):
        small.copy_to(large.name)
        add_copies(small, large, COPIES)
    for library in (small, large):
        clips, stems = _sets(bench)["real"], stems_of(library)
        results = _searched(library, clips, FINGERPRINTS)
        times = [
            sum(r.milliseconds.get(name, 0) for name in FINGERPRINTS.split(",")) for r in results
        ]
        right = [stems[r.results[0].id] in c.targets for r, c in zip(results, clips, strict=True)]
        report(
            f"{len(library)} clips", top_1=right, median_matching_ms=np.median(times), mean_ms=times
        )


def broadcast(bench: Bench) -> None:
    """Synthetic: noisy clips from the catalogue; music that is not in it follows every other."""
    library, rng = _catalogue(bench), np.random.default_rng(SEED)
    files = sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    fillers = made_clips.absent_songs(bench)
    parts: list[Floats] = []
    truth = []
    for i, number in enumerate(rng.permutation(len(files))[:BROADCAST_CLIPS]):
        clip, before = load(files[number]), sum(map(len, parts))
        truth.append((before / SAMPLE_RATE, (before + len(clip)) / SAMPLE_RATE))
        parts.append(clip)
        if i % 2:
            filler = load(fillers[i])[FILLER_START_SECONDS * SAMPLE_RATE :]
            parts.append(filler[: FILLER_SECONDS * SAMPLE_RATE])
    sound = np.concatenate([part / part.std() for part in parts])
    noisy = sound + rng.normal(0, BROADCAST_NOISE, len(sound))
    path = write_wav(bench.work / "broadcast.wav", noisy / BROADCAST_HEADROOM)
    for mode in ("clip", "auto"):
        run = bench.command("scan", path, "--json", "--mode", mode, db="gtzan")
        lines = [line for line in map(json.loads, run.out.splitlines()) if line["id"]]
        errors = [
            min(max(abs(line["start"] - start), abs(line["end"] - end)) for line in lines)
            for start, end in truth
        ]
        report(
            f"scan, {mode}",
            clips=len(truth),
            lines=len(lines),
            edges_within_2_s=np.array(errors) < 2,
            median_edge_error=np.median(errors),
            audio_a_second=len(sound) / SAMPLE_RATE / run.seconds,
            peak_MB=run.peak_mb,
        )
    library.close()


if __name__ == "__main__":
    run_parts(Bench, accuracy, negatives, mel_baseline, indexing, peer, growth, broadcast)
