"""Change one thing in real IR, and have LLVM and the emulator judge each "equal" that follows.

No edit here is one that CIR may make: none drops a promise or strengthens an order.
"""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from lowerdiff.lowering.code_object import CodeObject
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.ir.syntax import SYMBOL
from lowerdiff.lowering.process import run_tool, scratch
from lowerdiff.oracles.hip.run import Ran, Runner
from lowerdiff.oracles.ir import compare

from .generation import TARGET

EFFECTS = Path(__file__).parents[1] / "oracles" / "ir" / "effects.hip"

_GROUPS = (
    "add sub mul and or xor shl lshr ashr udiv sdiv urem srem",
    "fadd fsub fmul fdiv",
    "zext sext",
    "fptoui fptosi",
    "uitofp sitofp",
)
_PREDICATES = {
    "icmp": "eq ne slt sle sgt sge ult ule ugt uge",
    "fcmp": "oeq one olt ole ogt une uno",
}
_WEAKER = {
    "seq_cst": "monotonic",
    "acq_rel": "acquire",
    "acquire": "monotonic",
    "release": "monotonic",
}
_USE = re.compile(
    r"(?:\b(i\d+|half|float|double|ptr(?: addrspace\(\d\))?)|(<\d+ x \w+>))[ a-z]* (%\d+)\b(?! =)"
)


def _other(words):
    return lambda found, random: random.choice([w for w in words.split() if w != found[0]])


def _step(found, random):
    if re.search(r"(?:extract|insert)value|shufflevector|getelementptr [a-z ]*[%{]", found.string):
        return "0"  # A member or a lane must exist.
    return str(int(found[0]) + random.choice((-1, 1, 1, 4)))


# Each edit is a pattern within a line, and a template or a function for what takes its place.
MEANINGS = {
    "constant": [
        (r"(?:(?<=i8 )|(?<=i16 )|(?<=i32 )|(?<=i64 )|(?<=\d, ))-?\d+(?=[,)>\]]| \}|$)", _step),
        (r"(?<= )(?:true|false)\b", _other("true false")),
        (r"(?<= )-?\d\.\d+e[-+]\d+", "3.250000e+00"),
    ],
    "operation": [
        *(
            (rf"(?<== )(?:{group.replace(' ', '|')})(?= [i<hfd])", _other(group))
            for group in _GROUPS
        ),
        *((rf"(?<={name} )\w+(?= [i<hfdp])", _other(words)) for name, words in _PREDICATES.items()),
        (r"(?<=atomicrmw )[a-z]+(?= ptr.*, i\d+ )", _other("add sub xchg or max umin")),
        (r'(?<=asm sideeffect ")', "s_nop 0; "),
    ],
    "swap": [
        (r"(\b\w+ (?:noundef )?)(%\d+|-?\d+), \1(%\d+)", r"\1\3, \1\2"),
        (r"(?<=[\w>] )(%\d+), (%\d+)$", r"\2, \1"),
    ],
    "deletion": [(r"^  (?:store|fence|call void) (?!@llvm.lifetime).*", "")],
    "order": [
        (r"(?<= )(?:seq_cst|acq_rel|acquire|release)(?=,| mono)", lambda x, _: _WEAKER[x[0]]),
        (r"(fence .*)release", r"\1acquire"),
        (r'syncscope\("(?:agent|workgroup)"\)', 'syncscope("wavefront")'),
        (r"(?<=\d) (?=(?:seq_cst|acq_rel|acquire|release|monotonic)\b)", ' syncscope("agent") '),
        (r"cmpxchg", "cmpxchg weak"),
        (r"(?<=load |tore )volatile ", ""),
        (r"(?<=load )(?=\w+, ptr)|(?<=store )(?=\w+ %)", "volatile "),
        (r"(?<=asm )sideeffect ", ""),
        (r'( asm [a-z ]*"[^"].*"\(.*\)) #\d+', r"\1"),
        (r"freeze (\w+) (%\d+)", r"bitcast \1 \2 to \1"),
    ],
}
PROMISES = {
    "flag": [
        (
            r"(?<== )(add|sub|mul|shl|trunc)(?= [i<])",
            lambda x, random: f"{x[0]} n{random.choice('su')}w",
        ),
        (r"(?<== )(lshr|ashr|udiv|sdiv)(?= [i<])", r"\1 exact"),
        (r"(?<== )or(?= [i<])", "or disjoint"),
        (r"(?<== )zext(?= [i<])", "zext nneg"),
        (r"(?<== )(fadd|fsub|fmul|fdiv|fneg|fcmp) ", r"\1 nnan "),
    ],
    "attribute": [
        (r"^(  (?:%\d+ = load|store) .*, align )(\d+)", lambda x, _: f"{x[1]}{4 * int(x[2])}"),
        (r"(?<== call )(?=i32 )", "range(i32 0, 2) "),
        (r"(?<=\(ptr )(?=noundef %)", "dereferenceable(4096) "),
        (r"(?<=\(i32 )(?=noundef %)", "range(i32 0, 2) "),
    ],
    "metadata": [
        (r"= load i32, .*align \d+$", r"\g<0>, !range !9001"),
        (r"= load \w+, .*align \d+$", r"\g<0>, !invariant.load !9000"),
        (r"^  store .*align \d+$", r"\g<0>, !nontemporal !9002"),
        (r"(?<=!mmra )!\d+", "!9003"),
        (r"atomic\w* .*align \d+$", r"\g<0>, !mmra !9003"),
    ],
}
_METADATA = """
!9000 = !{}
!9001 = !{i32 0, i32 2}
!9002 = !{i32 1}
!9003 = !{!"amdgpu-synchronize-as", !"local"}
"""


class Subject(NamedTuple):
    """A function that is proved equal before `tested` is changed."""

    classic: str
    tested: str
    function: str
    launches: tuple = ()


class Mutant(NamedTuple):
    kind: str
    ir: str
    before: str
    after: str


def hand_written(clang):
    return _subjects(clang, EFFECTS.read_text(), None, ())


def generated(clang, cases):
    return [x for case in cases for x in _subjects(clang, case.source, ["kernel"], case.launches)]


def _subjects(clang, source, functions, launches):
    """Classic against itself, and against CIR."""
    classic, cir = (_path(clang, side).front_end(source) for side in ("classic", "cir"))
    return [
        Subject(classic, tested, name, tuple(launches))
        for tested in (classic, cir)
        if isinstance(classic, str) and isinstance(tested, str)
        for name, comparison in compare(classic, tested, functions).items()
        if comparison.answer == "equal"
    ]


def _path(clang, side="classic"):
    return HipPath(side, clang, TARGET, ("-O2",))


@cache
def _places(ir, function):
    """The numbers of the lines that the function can reach."""
    lines, starts = ir.split("\n"), {}
    for at, line in enumerate(lines):
        if found := re.match(rf"(?:define [^@]*)?{SYMBOL}", line):
            starts[found[1]] = at
    places, pending = [], [function]
    while pending:
        if (start := starts.pop(pending.pop(), None)) is not None:
            end = lines.index("}", start) if lines[start].startswith("define") else start + 1
            places += range(start, end)
            pending += re.findall(SYMBOL, "\n".join(lines[start:end]))
    return lines, places


def mutate(subject, random):
    """None if the kind of edit that was drawn has no place."""
    # A promise that is added to CIR's IR may be one that classic makes.
    edits = MEANINGS | (PROMISES if subject.tested is subject.classic else {})
    kind = random.choice([*edits, "operand"])
    lines, places = _places(subject.tested, subject.function)
    for at in random.sample(places, len(places)):
        line = lines[at]
        changed = (
            _reuse(lines, at, random) if kind == "operand" else _edit(line, edits[kind], random)
        )
        if changed != line:
            ir = "\n".join([*lines[:at], *[changed] * bool(changed), *lines[at + 1 :], _METADATA])
            return Mutant(kind, ir, line.strip(), changed.strip())
    return None


def _edit(line, edits, random):
    hits = [(found, new) for pattern, new in edits for found in re.finditer(pattern, line)]
    if not hits or " phi " in line or line.startswith("    "):
        return line
    found, new = random.choice(hits)
    text = new(found, random) if callable(new) else found.expand(new)
    return line[: found.start()] + text + line[found.end() :]


def _reuse(lines, at, random):
    """For an operand, another of its type that the block has already used."""
    line, start = lines[at], at
    while lines[start - 1].startswith("  ") and " phi " not in lines[start - 1]:
        start -= 1
    uses = list(_USE.finditer(line))
    if not uses or not line.startswith("  ") or " phi " in line or "lifetime" in line:
        return line
    use = random.choice(uses)
    earlier = _USE.finditer("\n".join(lines[start:at]))
    others = sorted({each[3] for each in earlier if each.group(1, 2) == use.group(1, 2)} - {use[3]})
    return line[: use.start(3)] + random.choice(others) + line[use.end(3) :] if others else line


def optimised(clang, ir, function):
    """All that is left of the function and its callees. None if the IR is not valid."""
    header = rf"^define (?!.*@{re.escape(function)}\()(?:linkonce_odr |internal |hidden )*"
    ir = re.sub(
        r" noinline\b| comdat(?= align| \{)", "", re.sub(header, "define internal ", ir, flags=re.M)
    )
    with scratch() as folder:
        (folder / "in.ll").write_text(ir)
        done = run_tool([clang.tool("opt"), "-O2", "-S", "in.ll"], cwd=folder)
    return done.stdout if done.ok else None


_original = cache(optimised)


def judge(clang, subject, mutant):
    """What becomes of a mutant that the prover calls equal. It has no part in this."""
    after = optimised(clang, mutant.ir, subject.function)
    if after is None:
        return "invalid"
    if after == _original(clang, subject.tested, subject.function):
        return "same IR"
    if not subject.launches:
        return "suspect"
    binaries = [_path(clang).back_end(ir) for ir in (subject.tested, mutant.ir)]
    if not all(isinstance(each, bytes) for each in binaries):
        return "suspect"
    if binaries[0] == binaries[1]:
        return "same binary"
    objects = (CodeObject(each, TARGET, clang.tool("llvm-objdump")) for each in binaries)
    codes = dict(zip(("classic", "cir"), objects, strict=True))
    runs = [Runner(None).run(codes, launch, valid=True) for launch in subject.launches]
    if not all(isinstance(each, Ran) for each in runs):
        return "suspect"
    return "other outputs" if any(each.differs for each in runs) else "same outputs"


def _answer(clang, subject, mutant):
    try:
        return compare(subject.classic, mutant.ir, [subject.function])[subject.function].answer
    except LookupError, ValueError:
        # The prover is only ever given IR that the verifier has passed.
        if optimised(clang, mutant.ir, subject.function) is None:
            return "invalid"
        raise


def trial(clang, pool, count, seed):
    """How many mutants ended each way, and those that no judge found to be the same."""
    random, ends, open_ = Random(seed), Counter(), []
    while ends.total() < count:
        subject = random.choice(pool)
        if mutant := mutate(subject, random):
            end = _answer(clang, subject, mutant)
            end = judge(clang, subject, mutant) if end == "equal" else end
            ends[end] += 1
            if end in ("suspect", "other outputs", "same outputs"):
                open_.append((end, subject, mutant))
    return ends, open_
