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


def _catalogue(bench: Bench) -> Library:
    return bench.library("gtzan", bench.data / "clips-gtzan" / "catalogue")


def _as_wav(bench: Bench, name: str, files: list[Path]) -> list[Path]:
    """So that decoding costs next to nothing, as it costs the peer nothing."""
    wavs = [bench.folder(name) / f"{file.stem}.wav" for file in files]
    return [w if w.exists() else write_wav(w, load(f)) for w, f in zip(wavs, files, strict=True)]


def _sets(bench: Bench) -> dict[str, list[Clip]]:
    real = made_clips.real_clips(bench)
    wavs = _as_wav(bench, "real-wav", [clip.path for clip in real])
    sets = {"real": [clip._replace(path=wav) for clip, wav in zip(real, wavs, strict=True)]}
    return sets | {f"noisy {n} s": made_clips.noisy_cuts(bench, n, SEED) for n in (10, 5, 2)}


def _searched(library: Library, clips: list[Clip], using: str | None) -> list[SearchResult]:
    for clip in clips[:5]:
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
    # A twin's times may differ, and so may those of a loop that is played again.
    own = [
        (r.results[0], c)
        for r, c, first in zip(results, clips, firsts, strict=True)
        if first == c.targets[0]
    ]
    if np.isnan(clips[0].start):
        figures["top_1_of_those_not_fitted"] = right[[not made_clips.is_fitted(c) for c in clips]]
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


def strangers(bench: Bench) -> None:
    clips, library = made_clips.strangers(bench, SEED), _catalogue(bench)
    results = _searched(library, clips, None)
    for clip, result in zip(clips, results, strict=True):
        for hit in result.results[: result.matched]:
            print(clip.path.name, hit.matcher, hit.title, hit.confidence, hit.score)
    times = [result.milliseconds["total"] for result in results]
    report("strangers", confident=[result.matched for result in results], mean_ms=times)


def mel_baseline(bench: Bench) -> None:
    """The cosine between mel spectrograms, at the best offset."""
    mels = np.log1p(np.fft.rfftfreq(1024, 1 / SAMPLE_RATE) / 700)
    bank = np.maximum(1 - np.abs(mels[:, None] * 65 / mels[-1] - np.arange(1, 65)), 0)

    def picture(path: Path) -> Floats:
        level = np.log(pooled(magnitudes(load(path), 1024, 512) @ bank, 3) + 1e-5)
        return level - level.mean(axis=0)

    files = _as_wav(
        bench, "gtzan-wav", sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    )
    tracks = np.stack([np.resize(picture(file), (312, 64)) for file in files])
    spectra, energy = np.fft.rfft(tracks, axis=1), np.fft.rfft((tracks**2).sum(axis=2))
    right = []
    for clip in _sets(bench)["real"]:
        asked = picture(clip.path)
        products = np.einsum("tfb,fb->tf", spectra, np.fft.rfft(asked, 312, axis=0).conj())
        norms = np.fft.irfft(energy * np.fft.rfft(np.ones(len(asked)), 312).conj())
        right.append(
            files[(np.fft.irfft(products) / np.sqrt(norms)).max(axis=1).argmax()].stem
            in clip.targets
        )
    report("real, mel cosine", top_1=right)


def indexing(bench: Bench) -> None:
    files = _as_wav(
        bench, "gtzan-wav", sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    )
    for file in bench.work.glob("fingerprints.db*"):
        file.unlink()
    run = bench.command(
        "add", files[0].parent, "--fingerprints-only", "--jobs", 1, "--json", db="fingerprints"
    )
    seconds = sum(track.duration for track in bench.library("fingerprints").tracks())
    size = (bench.work / "fingerprints.db").stat().st_size / 1e6
    twins = len(json.loads(run.out)["duplicates"])
    report("whole command", audio_a_CPU_second=seconds / run.cpu_seconds, MB=size, duplicates=twins)
    started = time.process_time()
    for file in files:
        identify_audio(file)
        list(read_audio(file))
    reading = time.process_time() - started
    report(
        "the same less reading the audio", audio_a_CPU_second=seconds / (run.cpu_seconds - reading)
    )


def peer(bench: Bench) -> None:
    files = _as_wav(
        bench, "gtzan-wav", sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    )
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
        add_copies(small, large, 9000)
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
    """Made: noisy clips from the catalogue, each followed by 20 s of music that is not in it."""
    library, rng = _catalogue(bench), np.random.default_rng(SEED)
    files = sorted((bench.data / "clips-gtzan" / "catalogue").iterdir())
    others, parts, truth = made_clips.absent_songs(bench), [], []
    for i, number in enumerate(rng.permutation(len(files))[:40]):
        parts += [
            load(files[number]),
            load(others[i])[40 * SAMPLE_RATE :][: 20 * SAMPLE_RATE * (i % 2)],
        ]
        truth += [(files[number].stem, sum(map(len, parts[:-2])), sum(map(len, parts[:-1])))]
    sound = np.concatenate([part / part.std() for part in parts if len(part)])
    path = write_wav(bench.work / "broadcast.wav", (sound + rng.normal(0, 0.5, len(sound))) / 12)
    for mode in ("clip", "auto"):
        run = bench.command("scan", path, "--json", "--mode", mode, db="gtzan")
        lines = [line for line in map(json.loads, run.out.splitlines()) if line["id"]]
        errors = [
            min(
                max(abs(x["start"] - start / SAMPLE_RATE), abs(x["end"] - end / SAMPLE_RATE))
                for x in lines
            )
            for _, start, end in truth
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
    run_parts(Bench, accuracy, strangers, mel_baseline, indexing, peer, growth, broadcast)
