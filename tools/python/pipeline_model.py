"""Prices counted blocks of aarch64 instructions with llvm-mca."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from emulation import Block
from program import call

LLVM_MC, LLVM_MCA = "llvm-mc-19", "llvm-mca-19"
PRICED_SHARE = 0.995  # of the instructions; the thousands of blocks that hold the rest get the average price
ITERATIONS = 20  # a block is priced as a loop, so that its start overlaps the previous end

# llvm-mca follows no branches, charges a call 100 cycles, and lacks some atomics. Each counts as a `nop`.
UNMODELLED = re.compile(r"b|b\.\w+|bl|blr|br|ret|[ct]bn?z|svc|(cas|swp|ldadd|ldclr|ldset)\w*")
MULTIPLIES = re.compile(r"fmla|[su]ml[as]l2?|[su]mull2?|(s|u|su|us)(dot|mmla)")


@dataclass(frozen=True)
class Cost:
    instructions: int
    cycles_by_symbol: Counter[str]
    multiplies: Counter[str]  # by mnemonic, which shows which kernels ran

    @property
    def cycles(self) -> int:
        return self.cycles_by_symbol.total()


def price(core: str, counts: Mapping[Block, int]) -> Cost:
    executed = Counter({block: count * len(block.words) for block, count in counts.items()})
    instructions, priced = executed.total(), 0
    hot = []
    for block, share in executed.most_common():
        hot.append(block)
        priced += share
        if priced >= PRICED_SHARE * instructions:
            break

    assembly = _disassemble({word for block in hot for word in block.words})
    listings = [[assembly[word] for word in block.words] for block in hot]
    cost = Cost(instructions, Counter(), Counter())
    for block, listing, cycles in zip(hot, listings, _cycles_per_iteration(core, listings), strict=True):
        cost.cycles_by_symbol[block.symbol] += round(counts[block] * cycles * instructions / priced)
        for mnemonic in filter(MULTIPLIES.fullmatch, map(_mnemonic, listing)):
            cost.multiplies[mnemonic] += counts[block]
    return cost


def _mnemonic(instruction: str) -> str:
    return instruction.split()[0]


def _disassemble(words: Iterable[int]) -> dict[int, str]:
    ordered = sorted(words)
    source = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in ordered)
    text = call(LLVM_MC, "--disassemble", "--triple=aarch64", "--mattr=+all", stdin=source)
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith((".", "//"))]
    return {
        word: "nop" if UNMODELLED.fullmatch(_mnemonic(line)) else line
        for word, line in zip(ordered, lines, strict=True)
    }


def _cycles_per_iteration(core: str, listings: Sequence[Sequence[str]]) -> list[float]:
    regions = ("\n".join(["# LLVM-MCA-BEGIN", *listing, "# LLVM-MCA-END\n"]) for listing in listings)
    flags = [f"--mcpu={core}", f"--iterations={ITERATIONS}", "--all-views=false", "--summary-view"]
    report = call(LLVM_MCA, "--mtriple=aarch64", *flags, stdin="".join(regions))
    return [int(total) / ITERATIONS for total in re.findall(r"^Total Cycles: +(\d+)", report, re.MULTILINE)]
