"""Writes tests/data/arrays and the npy fuzzer's seeds, with NumPy itself."""

import shutil
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parent.parent
OUT = TESTS / "data" / "arrays"


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)

    counting = np.arange(24).reshape(2, 3, 4)
    for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
        values = counting if code[0] == "u" else counting - 12
        np.save(OUT / f"{code}.npy", values.astype("<" + code))
        np.save(OUT / f"{code}_big_fortran.npy", np.asfortranarray(values.astype(">" + code)))
    for major in (2, 3):
        with open(OUT / f"version{major}.npy", "wb") as file:
            np.lib.format.write_array(file, (counting - 12).astype(np.float32), (major, 0))

    arrays = {
        "bool": np.array([True, False, True]),
        "float_flags": np.array([1, 0, 1], np.float16),
        "scalar": np.float32(2.5),
        "vector": np.array([1, 2], np.float32),
        "empty": np.zeros((0, 3), np.float32),
        "mask": np.array([np.finfo(np.float64).min, -np.inf, -1e9, 0]),
        "too_large": np.array([[0, 1], [1e300, 0]]),
        "wide_integers": np.array([-(2**31), 2**31 - 1, 2**31]),
        "complex": np.zeros(1, np.complex64),
        "strings": np.array(["text"]),
        "objects": np.array([[1], [1, 2]], object),
        "structured": np.zeros(1, [("x", np.float32)]),
    }
    for name, array in arrays.items():
        np.save(OUT / f"{name}.npy", array)
    np.savez(OUT / "archive.npz", counting)

    corpus = TESTS / "fuzz" / "corpus" / "npy"
    corpus.mkdir(parents=True, exist_ok=True)
    for name in ("bool", "f2_big_fortran", "i8", "mask", "version3"):
        shutil.copy(OUT / f"{name}.npy", corpus)


if __name__ == "__main__":
    main()
