"""Puts the specialisations, the constants and the allocator together as one LLVM module."""

import re
from collections import Counter
from collections.abc import Iterator

from evo.compiler.lower.objects import HEADER, KINDS
from evo.compiler.lower.primitives import ADDS_TO_STATE
from evo.compiler.program import Program, Specialisation
from evo.compiler.runtime import memory

# LLVM inlines any function that has one caller, and its time grows faster than a function's size.
_LARGEST_INLINED = 1000
_FUNCTION, _CONSTANT, _NEW = (re.compile(rf"@{name}(\d+)\b") for name in ("f", "c", "new"))


def _word(name: str, index: int) -> str:
    return f"%{name}.at = getelementptr i64, ptr %arena, i64 {index}\n%{name} = load i64, ptr %{name}.at"


# LLVM is told that `take` is an allocator, so it drops objects that do not outlive their use.
_ALLOCATOR = f"""
define internal i64 @allocate(ptr nocapture %arena, i64 %slots) nounwind alwaysinline {{
%most = shl i64 %slots, 4
%size = add i64 %most, 8
%start = call ptr @take(ptr %arena, i64 %size)
%header = shl i64 %slots, {memory.COUNT_SHIFT}
store i64 %header, ptr %start, !tbaa !{100 + HEADER}
%object = ptrtoint ptr %start to i64
ret i64 %object
}}
declare noalias nonnull align 8 ptr @take(ptr nocapture, i64) nounwind willreturn
    allockind("alloc,zeroed") allocsize(1) "alloc-family"="arena" memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @move(ptr nocapture writeonly, ptr nocapture readonly, i64) nounwind willreturn memory(argmem: readwrite)
@place = global i64 0
@reason = global i64 0
@place.kept = global i64 0
@reason.kept = global i64 0
!0 = !{{!"branch_weights", i32 2000, i32 1}}
!1 = !{{!"slots"}}
"""

# These are linked in after the optimiser has run, which would lose what it is told above if it saw their code.
# `refill` cannot fail, so that no allocation needs a test. Past the limit it empties the tank, which ends any loop.
# `move` copies a few slots word by word, as wider loads would wait for the stores that have just filled them.
LINKED_LATE = f"""
declare i64 @c.malloc(i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define linkonce_odr ptr @take(ptr %arena, i64 %size) nounwind alwaysinline {{
entry:
{_word("next", memory.NEXT)}
{_word("end", memory.END)}
%after = add i64 %next, %size
%fits = icmp ule i64 %after, %end
br i1 %fits, label %ready, label %full, !prof !{{!"branch_weights", i32 2000, i32 1}}
full:
%fresh = call ptr @refill(ptr %arena, i64 %size)
br label %taken
ready:
store i64 %after, ptr %next.at
%spare = inttoptr i64 %next to ptr
br label %taken
taken:
%object = phi ptr [%fresh, %full], [%spare, %ready]
call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
ret ptr %object
}}
define void @move(ptr %target, ptr %source, i64 %slots) nounwind noinline {{
entry:
%bytes = shl i64 %slots, 4
%to = ptrtoint ptr %target to i64
%from = ptrtoint ptr %source to i64
%ahead = sub i64 %to, %from
%overtakes = icmp ult i64 %ahead, %bytes
%are.many = icmp ugt i64 %slots, 8
%last = sub i64 %bytes, 16
%first = select i1 %overtakes, i64 %last, i64 0
%stride = select i1 %overtakes, i64 -16, i64 16
br i1 %are.many, label %many, label %more
more:
%at = phi i64 [%first, %entry], [%next, %one]
%is.inside = icmp ult i64 %at, %bytes
br i1 %is.inside, label %one, label %done
one:
%old = getelementptr i8, ptr %source, i64 %at
%new = getelementptr i8, ptr %target, i64 %at
%slot = load {{i64, i64}}, ptr %old
store {{i64, i64}} %slot, ptr %new
%next = add i64 %at, %stride
br label %more
many:
call void @llvm.memmove.p0.p0.i64(ptr %target, ptr %source, i64 %bytes, i1 false)
br label %done
done:
ret void
}}
define ptr @refill(ptr nocapture %arena, i64 %wanted) nounwind noinline cold {{
{_word("before", memory.CHUNK)}
{_word("total", memory.TOTAL)}
{_word("fuel", memory.FUEL)}
{_word("end", memory.END)}
%quarter = lshr i64 %total, 2
%spare = add i64 %quarter, {memory.ROOM}
%size = add i64 %wanted, %spare
%chunk = call i64 @c.malloc(i64 %size)
%start = inttoptr i64 %chunk to ptr
store i64 %before, ptr %start
store i64 %chunk, ptr %before.at
%new.end = add i64 %chunk, %size
store i64 %new.end, ptr %end.at
%new.total = add i64 %total, %size
store i64 %new.total, ptr %total.at
%is.over = icmp ugt i64 %new.total, {memory.MAX_BYTES}
%new.fuel = select i1 %is.over, i64 0, i64 %fuel
store i64 %new.fuel, ptr %fuel.at
%object = getelementptr i64, ptr %start, i64 1
%first = add i64 %chunk, 8
%after = add i64 %first, %wanted
{_word("next", memory.NEXT)}
store i64 %after, ptr %next.at
ret ptr %object
}}
"""


def link(program: Program, order: list[Specialisation], entries: dict[str, Specialisation]) -> str:
    """`order` has callees first. The text is the same in every process, so it is the key of the cache."""
    names: dict[str, str] = {}
    functions = list(_functions(program, order, names))
    functions += [_entry(name, names[each.name], len(each.signature)) for name, each in entries.items()]
    text = _with_single_calls_inlined("\n".join(functions))
    parts = [text, _ALLOCATOR, *_constants(program, text), *_handlers(program)]
    for tag in sorted({int(tag) for tag in _NEW.findall(text)}):
        parts.append(
            f"define internal i64 @new{tag}(ptr nocapture %arena) nounwind alwaysinline {{\n"
            f"%object = call i64 @allocate(ptr %arena, i64 {len(program.types.layouts[tag])})\nret i64 %object\n}}"
        )
    declarations = {"c.free": "declare i64 @c.free(i64)"} | program.symbols
    parts += [declarations[name] for name in sorted(declarations)]
    for kind in range(2 * KINDS):
        parts += [
            f'!{1000 + kind} = !{{!"{kind}", !1, i64 0}}',
            f"!{100 + kind} = !{{!{1000 + kind}, !{1000 + kind}, i64 0}}",
        ]
    return "\n".join(parts)


def _functions(program: Program, order: list[Specialisation], names: dict[str, str]) -> Iterator[str]:
    """Many specialisations differ only in their shapes, and so have the same code. Each text is defined once."""
    position = {each: at for at, each in enumerate(order)}
    recursive = {callee for each in order for callee in each.callees if position[callee] >= position[each]}
    names |= {each.name: f"@r{position[each]}" for each in recursive}
    by_code: dict[str, str] = {}
    sizes: dict[str, int] = {}  # in lines, with all that may be inlined
    for each in order:
        code = _FUNCTION.sub(lambda found: names[found[0]], each.code)
        size = code.count("\n") + sum(sizes.get(callee, 0) for callee in _FUNCTION.findall(each.code))
        if ADDS_TO_STATE in code:  # Inlined, its loads might be moved past the point where its objects are wiped.
            code = code.replace(ADDS_TO_STATE, str(int(program.adds_to(each, (memory.STATE, memory.RANDOM)))))
            size += _LARGEST_INLINED
        if "@c.free(" in code or "@c.realloc(" in code:  # These run seldom.
            size += _LARGEST_INLINED
        if size > _LARGEST_INLINED:
            code = code.replace("nounwind {", "nounwind noinline {", 1)
        elif each.function.is_model:  # Once a Rect or a vector is in registers, most of its code falls away.
            code = code.replace("nounwind {", "nounwind inlinehint {", 1)
        sizes[each.name] = size if size <= _LARGEST_INLINED else 0
        if code not in by_code:
            label = re.sub(r"\W", "", each.function.node.name, flags=re.ASCII)
            by_code[code] = f"@{label}.{len(by_code)}"
            yield f"define internal fastcc {{i64, i64}} {by_code[code]}{code}"
        if each in recursive:
            yield _counting_depth(program, names[each.name], by_code[code], code[1 : code.index(")")])
        else:
            names[each.name] = by_code[code]


def _with_single_calls_inlined(text: str) -> str:
    """LLVM would inline these too, but optimise their code again at every level of calls, which takes twice as long."""
    calls = Counter(re.findall(r"call fastcc \{i64, i64\} (@[\w.]+)", text))
    return re.sub(
        r"(?m)^(define internal fastcc \{i64, i64\} (@[\w.]+).* nounwind)( inlinehint)? \{$",
        lambda found: f"{found[1]} alwaysinline {{" if calls[found[2]] == 1 else found[0],
        text,
    )


def _counting_depth(program: Program, name: str, body: str, parameters: str) -> str:
    reason = program.notes.setdefault(
        f"recurses more than {memory.MAX_DEPTH} deep, or too long", len(program.notes) + 1
    )
    return f"""define internal fastcc {{i64, i64}} {name}({parameters}) nounwind {{
{_word("depth", memory.DEPTH)}
{_word("fuel", memory.FUEL)}
{_word("error", memory.ERROR)}
%deeper = add i64 %depth, 1
%left = sub i64 %fuel, 1
store i64 %left, ptr %fuel.at
%is.shallow = icmp slt i64 %depth, {memory.MAX_DEPTH}
%has.fuel = icmp sgt i64 %left, 0
%may = and i1 %is.shallow, %has.fuel
br i1 %may, label %go, label %fail, !prof !0
go:
store i64 %deeper, ptr %depth.at
%result = call fastcc {{i64, i64}} {body}({parameters.replace(" noalias nocapture", "")})
store i64 %depth, ptr %depth.at
ret {{i64, i64}} %result
fail:
store i64 0, ptr %error.at
{f"store i64 {reason}, ptr @reason" if program.explains else ""}
ret {{i64, i64}} {{i64 -1, i64 0}}
}}"""


def _entry(name: str, function: str, count: int) -> str:
    """A C function of words. It has an arena of its own, for as long as the call lasts."""
    parameters = [f"i64 %word{at}" for at in range(count)]
    return f"""define i64 @entry.{name}({", ".join(parameters)}) nounwind {{
entry:
%arena = alloca [{memory.ARENA_WORDS} x i64]
store [{memory.ARENA_WORDS} x i64] zeroinitializer, ptr %arena
%fuel.at = getelementptr i64, ptr %arena, i64 {memory.FUEL}
store i64 {2**62}, ptr %fuel.at
%result = call fastcc {{i64, i64}} {function}({", ".join(["ptr %arena", *parameters])})
{_word("last", memory.CHUNK)}
br label %more
more:
%chunk = phi i64 [%last, %entry], [%before, %free]
%is.done = icmp eq i64 %chunk, 0
br i1 %is.done, label %done, label %free
free:
%start = inttoptr i64 %chunk to ptr
%before = load i64, ptr %start
call i64 @c.free(i64 %chunk)
br label %more
done:
%tag = extractvalue {{i64, i64}} %result, 0
%bits = extractvalue {{i64, i64}} %result, 1
%failed = icmp slt i64 %tag, 0
%answer = select i1 %failed, i64 -1, i64 %bits
ret i64 %answer
}}"""


def _constants(program: Program, text: str) -> list[str]:
    pending, found = [text], dict[int, str]()
    while pending:
        for number in {int(each) for each in _CONSTANT.findall(pending.pop())} - found.keys():
            found[number] = program.constants.definition(number)
            pending.append(found[number])
    return [found[number] for number in sorted(found)]


def _handlers(program: Program) -> Iterator[str]:
    for classes, number in program.handlers.items():
        taken = " ".join(f"i64 {code}, label %yes" for cls, code in program.errors.items() if issubclass(cls, classes))
        yield (
            f"define internal i1 @catches{number}(i64 %error) nounwind {{\n"
            f"switch i64 %error, label %no [{taken}]\nyes:\nret i1 true\nno:\nret i1 false\n}}"
        )
