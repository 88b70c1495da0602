"""Fuzz one target: run.py TARGET [libFuzzer's flags] [inputs to replay]."""

import importlib
import sys
from pathlib import Path

import atheris

TARGETS = sorted(path.stem for path in Path(__file__).with_name("targets").glob("*.py"))
WORK = Path(__file__).parents[1] / "build" / "fuzz"
LIMITS = ["-max_len=4096", "-timeout=10", "-rss_limit_mb=1024", "-max_total_time=180"]


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    name, *rest = arguments
    with atheris.instrument_imports(include=["aicr", "jmespath"]):
        target = importlib.import_module(f"targets.{name}")
        # The reader loads these on first use, which would be too late to instrument them.
        importlib.import_module("aicr.core.documents.reader")
        importlib.import_module("aicr.core.documents.models")

    folder = WORK / name
    corpus, words = folder / "corpus", folder / "words.txt"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(set(target.seeds()))):
        (corpus / f"seed-{number}").write_text(seed, encoding="utf-8")
    words.write_text("".join(map(_dictionary_line, target.WORDS)))

    flags = [*LIMITS, f"-dict={words}", f"-artifact_prefix={folder}/", "-print_final_stats=1"]
    replays = any(not each.startswith("-") for each in rest)
    atheris.Setup([sys.argv[0], *flags, *rest, *([] if replays else [str(corpus)])], target.check)
    atheris.Fuzz()


def _dictionary_line(word: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n'


if __name__ == "__main__":
    main(sys.argv[1:])
