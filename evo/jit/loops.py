"""Telling LLVM which loops to unroll. It vectorises the loop over the lanes only if no other loop is left within it."""

import re
from collections.abc import Iterable

from llvmlite import ir


def _hint(module: ir.Module, back_edges: Iterable[ir.Instruction], name: str) -> None:
    hint = module.add_metadata([ir.MetaDataString(module, f"llvm.loop.unroll.{name}")])
    loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    for edge in back_edges:
        edge.set_metadata("llvm.loop", loop)


def forbid_unrolling(module: ir.Module, back_edge: ir.Instruction) -> None:
    """LLVM would unroll a short loop before its vectoriser saw it."""
    _hint(module, [back_edge], "disable")


def unroll_fully(function: ir.Function) -> None:
    """Have every loop of a known length written out."""
    back_edges: dict[ir.Block, list[ir.Instruction]] = {}
    # A depth-first search: an edge to a block on the current path closes a loop.
    seen, path = set(function.blocks[:1]), {block: iter(block.terminator.operands) for block in function.blocks[:1]}
    while path:
        block = next(reversed(path))
        target = next((each for each in path[block] if isinstance(each, ir.Block)), None)
        if target is None:
            del path[block]
        elif target in path:
            back_edges.setdefault(target, []).append(block.terminator)
        elif target not in seen:
            seen.add(target)
            path[target] = iter(target.terminator.operands)
    for edges in back_edges.values():
        _hint(function.module, edges, "full")


def with_independent_lanes(listing: str, width: int) -> str:
    """Return LLVM IR that promises, of a kernel's one loop over lanes, that no lane reads what another writes.

    LLVM would otherwise prove it for every pair of accesses. The promise covers those that `keep_apart` has marked,
    and LLVM ignores it if the loop has any other. It is made here as it cannot be linked across modules.
    The loop takes `width` lanes at a time, whatever LLVM thinks that costs. With 0, LLVM decides.
    """
    group = 1 + max(map(int, re.findall(r"^!(\d+) =", listing, re.MULTILINE)))
    (hint,) = re.findall(r'^(!\d+) = !\{!"llvm.loop.unroll.disable"\}', listing, re.MULTILINE)
    listing = re.sub(r", !tbaa !\d+", rf"\g<0>, !llvm.access.group !{group}", listing)
    listing = re.sub(rf"(= distinct !\{{!\d+, {hint})\}}", rf"\1, !{group + 1}, !{group + 2}}}", listing)
    return (
        f"{listing}\n!{group} = distinct !{{}}\n"
        f'!{group + 1} = !{{!"llvm.loop.parallel_accesses", !{group}}}\n'
        f'!{group + 2} = !{{!"llvm.loop.vectorize.width", i32 {width}}}\n'
    )
