#!/usr/bin/env python3
"""Runs clang-tidy on every C and C++ file of the project, with the commands of the configured presets.

Most of clang-tidy's time goes into the headers that a file includes. So the files that a build compiles as
one unit are linted as one. They are joined, not included, because some checks look only at the main file.
"""

import argparse
import bisect
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LLVM = ROOT / "build/llvm/bin"
ANALYZER = ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"]
QUIET = ["-Wno-error", "-Wno-unknown-warning-option", "-fno-caret-diagnostics"]
# GCC's own flags, and those that only change the code that is generated.
DROPPED = re.compile(r"-fno-(schedule-insns|loop-unroll-and-jam|keep-inline-dll)|-Wa,|-f(no-)?sanitize")
PRECOMPILED = re.compile(r" -Winvalid-pch.* (\S+/cmake_pch\.hxx)(?= )")


@dataclass
class Unit:
    files: list[Path]
    directory: str
    compiler: str
    flags: list[str]
    precompiled: str | None  # a header


@functools.cache
def library_headers(compiler: str) -> list[str]:
    """Clang finds a cross compiler's libraries by itself, except on bare metal."""
    if "none-eabi" not in compiler:
        return []
    report = subprocess.run(
        [compiler, "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True
    ).stderr
    folders = [Path(name).resolve() for name in re.findall(r"^ (/\S+)$", report, re.MULTILINE)]
    return [f"-isystem{folder}" for folder in folders if "gcc" not in folder.parts]  # Clang has its own


def units_of(preset: str) -> Iterator[Unit]:
    for entry in json.loads((ROOT / "build" / preset / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        included = re.findall(r'#include "(.+)"', source.read_text()) if source.parent.name == "Unity" else []
        command = entry["command"].rpartition(" -o ")[0] + " "
        compiler, *words = shlex.split(PRECOMPILED.sub("", command))
        flags = [*(word for word in words if not DROPPED.match(word)), *QUIET, *library_headers(compiler)]
        files = [Path(name).resolve() for name in included or [source]]
        # A joined unit reads its headers but once anyway, and a cross compiler's are not where Clang looks.
        header = PRECOMPILED.search(command) if preset == "release" and not included else None
        yield Unit(files, entry["directory"], compiler, flags, header[1] if header else None)


@functools.cache
def precompile(header: str, flags: tuple[str, ...]) -> str:
    """The build's own precompiled header is for another compiler, so this makes one for clang-tidy."""
    result = f"{header}.tidy{abs(hash(flags))}"
    host = ["--no-default-config", "--gcc-toolchain=/usr", "--sysroot=/"]
    options = ["-w", "-fpch-instantiate-templates", "-xc++-header", header, "-o", result]
    subprocess.run([LLVM / "clang++-22", *host, *flags, *options], check=True)
    return result


def lint(unit: Unit) -> str:
    """Returns the findings, which are empty if all is well."""
    with tempfile.TemporaryDirectory() as folder:
        joined, flags = unit.files[0], [*unit.flags, *ANALYZER]
        texts = [file.read_text() for file in unit.files]
        if len(texts) > 1:
            joined = Path(folder) / f"joined{joined.suffix}"
            joined.write_text("".join(texts))
            flags += [f"-iquote{file.parent}" for file in unit.files]
        # The DETR example has generated headers. The compiler's name tells Clang the target.
        command = [unit.compiler, *flags, f"-isystem{ROOT}/build/release/examples", "-c", str(joined)]
        entry = {"directory": unit.directory, "file": str(joined), "arguments": command}
        (Path(folder) / "compile_commands.json").write_text(json.dumps([entry]))
        # Following every path through Catch2's macros would double the time.
        checks = ["--checks=-clang-analyzer-*"] if unit.files[0].is_relative_to(ROOT / "tests") else []
        result = subprocess.run(
            [
                LLVM / "clang-tidy",
                "--quiet",
                f"--config-file={ROOT}/.clang-tidy",
                *checks,
                "-p",
                folder,
                joined,
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    if result.returncode == 0:
        return ""

    lines_before = [0]
    for text in texts:
        lines_before.append(lines_before[-1] + text.count("\n"))

    def true_place(match: re.Match[str]) -> str:
        index = bisect.bisect_left(lines_before, int(match[1]), hi=len(texts)) - 1
        return f"{unit.files[index]}:{int(match[1]) - lines_before[index]}"

    findings = re.sub(re.escape(str(joined)) + r":(\d+)", true_place, result.stdout)
    return f"{findings}clang-tidy failed on the unit of {unit.files[0]}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "presets",
        nargs="+",
        metavar="PRESET[=REGEX]",
        help="a file is linted as the first of these compiles it, and again where it matches a REGEX",
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="lint only the files that match")
    arguments = parser.parse_args()

    listed = subprocess.check_output(["git", "ls-files", "*.c", "*.cc"], cwd=ROOT, text=True).splitlines()
    names = {ROOT / name: name for name in listed if re.search(arguments.only, name)}
    wanted = set(names)
    units: list[Unit] = []
    for preset, _, pattern in (word.partition("=") for word in arguments.presets):
        chosen = wanted | {file for file, name in names.items() if pattern and re.search(pattern, name)}
        found = [
            replace(unit, files=files)
            for unit in units_of(preset)
            if (files := [file for file in unit.files if file in chosen])
        ]
        wanted -= {file for unit in found for file in unit.files}
        units += found

    for unit in units:
        if unit.precompiled:
            unit.flags += ["-include-pch", precompile(unit.precompiled, tuple(unit.flags))]

    failures = [f"No preset compiles {file}\n" for file in sorted(wanted)]
    units.sort(key=lambda unit: -len(unit.files))  # so that no core is left alone with a long one
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures += filter(None, pool.map(lint, units))
    print("".join(failures), end="")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
