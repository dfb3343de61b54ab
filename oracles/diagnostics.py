"""Read a failed call of an LLVM tool: what kind of failure it is, and its signature.

A *signature* is the telling line of the output with all that belongs to one program taken out,
so that every program with the same fault gives the same one.
"""

import re
import signal
from collections.abc import Callable
from typing import NamedTuple

from ..corpus.local_paths import without_local_paths
from ..corpus.verdict import Kind
from ..lowering.process import Finished


class Failure(NamedTuple):
    kind: Kind
    signature: str
    detail: str


_INVALID = re.compile(
    r"lowering ClangIR to LLVM IR failed|Broken (module|function) found|verification error"
    r"|error: (\S+: )?'\w+\.[\w.]+' op |failed to legalize operation|pass manager failed"
    r"|LLVM Translation failed"
    r"|Lowering from LLVMIR dialect to llvm IR failed|CIR-to-CIR transformation failed"
    r"|invalid LLVM IR input|input module is broken|^\S+\.ll:\d+:\d+: error: ",
    re.MULTILINE,
)
BAD_MACHINE_CODE = "bad machine code"
"""How the signature of each complaint of the machine verifier begins."""
_BAD_MACHINE_CODE = re.compile(r"\*\*\* Bad machine code: (.*) \*\*\*\n(?:-.*\n)*")
_OPCODE = re.compile(
    r"- instruction: .*?\b((?:G_)?[A-Z]{1,}[A-Z0-9]*(?:_[A-Z]{2,})?)\w*(?: |$)", re.MULTILINE
)
_GLOBAL_ISEL = re.compile(r"([^%]*?): (?:%[^=]*= )?(?:[a-z]+ )*(G_\w+)(?: intrinsic\(@([\w.]+))?")
_REGISTER_TYPE = re.compile(r"%\d+:\w+\(([^()]*)\)")
_CRASHED = re.compile(r"PLEASE submit a bug report|Stack dump|error in backend|LLVM ERROR")
_NOT_IMPLEMENTED = re.compile(r"Not Yet Implemented|\bNYI\b")
_FATAL = re.compile(
    r"Assertion `.*' failed|^.*(?=\nUNREACHABLE executed)|(?<=error in backend: ).*"
    r"|(?<=LLVM ERROR: ).*",
    re.MULTILINE,
)
_ERROR = re.compile(r"\berror: (?!clang frontend command failed)(.*)")
_FRAME = re.compile(r"^ *#?\d+ +(?:(\S+) +)?0x([0-9a-f]{8,}) ?(.*)$", re.MULTILINE)
_HANDLER_FRAME = re.compile(
    r"llvm::sys::|SignalHandler|CrashRecovery|__restore_rt|libc\.so|libpthread|\b(abort|raise)\b"
)
_FRAMES_KEPT = 2
_DETAIL_LINES = 40

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(loc\(.*?\): |\S+:\d+:\d+: |(fatal )?error: )+", ""),
        (r"^in function \S+ .*?\): ", ""),
        (r"ClangIR code gen Not Yet Implemented: ", ""),
        (r"(Cannot select): (0x[0-9a-f]+|t\d+): \S+ = (\S+).*", r"\1: \3"),
        (r"^(unable to lower (arguments|function)): .*", r"\1"),
        (r" \(in function: .*", ""),
        (r"%llvm\.amdgcn\.image\.\S+", "llvm.amdgcn.image.*"),
        (r"\b_Z\w+|\w*member_\d+_[\w:]*", "_"),
        (r"(?<![\w.])[%@^](?!llvm\.)[\w.$]+", "_"),
        (r"!rec_\w+|!cir\.(record|struct|union)\b", "record"),
        (r"!cir\.int<.*?>", "an odd-sized int"),
        (r"![su]\d+i\b", "int"),
        # These two rest on particular messages, and stay only because ids are made of them.
        (r"^'[\w.]+' op (?=requires the same type)", "an operation "),
        (r"(?<=op Type mismatch: cannot insert ).*", "a value of another type"),
        (r"!cir\.(f16|float|double)\b|\bf(16|32|64)\b", "float"),
        (r"\b[su]?i([2-9]|\d\d+)\b", "int"),
        (r"\b0x[0-9a-f]+\b|(?<![\w(])-?\d+\b", "N"),
    )
]
_TYPE_PARAMETERS = re.compile(r"(?<=\w)<[^<>]*>")

_symbolised: dict[str, str] = {}


def normalise(line: str) -> str:
    for pattern, replacement in _REWRITES:
        line = pattern.sub(replacement, line)
    removed = 1
    while removed:
        line, removed = _TYPE_PARAMETERS.subn("", line)
    return " ".join(line.split())[:160]


def crashed(call: Finished) -> bool:
    return call.status < 0 or call.status > 128 or bool(_CRASHED.search(call.stderr))


def classify(call: Finished, symbolise: Callable[[], object] | None = None) -> Failure:
    """`symbolise` repeats the call with the symboliser on. It is slow, and seldom needed."""
    output = call.stderr
    # Before the lines are cut, since half a path would no longer be known for one.
    lines = map(without_local_paths, output.splitlines()[:_DETAIL_LINES])
    detail = "\n".join(line[:300] for line in lines)
    error = _ERROR.search(output)
    if call.timed_out:
        return Failure("hang", "does not end within the time limit", detail)
    if bad := _BAD_MACHINE_CODE.search(output):
        return _bad_machine_code(output, bad)
    if _INVALID.search(output):
        return Failure("invalid-ir", normalise(_first_complaint(output)), detail)
    if crashed(call):
        if fatal := _FATAL.search(output):
            return Failure("crash", _given_up(fatal[0]) or normalise(fatal[0]), detail)
        if error:
            return Failure("crash", f"crashes after reporting: {normalise(error[1])}", detail)
        return Failure("crash", _crash_site(call, symbolise), detail)
    if not error:
        return Failure("reject", f"exits with status {call.status} and no result", detail)
    return Failure(
        "nyi" if _NOT_IMPLEMENTED.search(error[1]) else "reject", normalise(error[1]), detail
    )


def _given_up(line: str) -> str | None:
    """GlobalISel prints the instruction that it cannot take. Its opcode and its types tell.

    The legaliser meets types of any width, and treats most alike. The later passes meet few, and
    have a rule for each.
    """
    if not (found := _GLOBAL_ISEL.match(line)):
        return None
    reason, opcode, intrinsic = found.groups(default="")
    # Past the result, an intrinsic's types only tell its overload.
    types = _REGISTER_TYPE.findall(line)[: 1 if intrinsic else 2]
    what = " and ".join(dict.fromkeys(re.sub(r"\b[if](?=\d)", "s", each) for each in types))
    if reason.startswith("unable to legalize"):
        what = {"<": "a vector", "p": "a pointer"}.get(what[:1], "")
    name = normalise(f"%{intrinsic}").lstrip("%")
    return " ".join(filter(None, (f"{normalise(reason)}:", opcode, name, what and f"of {what}")))


def _bad_machine_code(output: str, first: re.Match[str]) -> Failure:
    after = re.search(r"^# After (.*)", output, re.MULTILINE)
    opcode = _OPCODE.search(first[0])
    where = f"{f' in {opcode[1]}' if opcode else ''}{f', after {after[1]}' if after else ''}"
    return Failure(
        "invalid-ir", f"{BAD_MACHINE_CODE}: {normalise(first[1])}{where}", first[0].strip()
    )


def without_offsets(signature: str) -> str:
    """A crash signature without the part that changes with each build of the compiler."""
    return re.sub(r"\+0x[0-9a-f]{3}\b", "", signature)


def _first_complaint(output: str) -> str:
    chatter = re.compile(r"^\s|^$|\b(warning|note|remark): |Not Yet Implemented")
    return next((line for line in output.splitlines() if not chatter.search(line)), output[:160])


def _crash_site(call: Finished, symbolise: Callable[[], object] | None) -> str:
    frames = _own_frames(call.stderr)
    if not frames:
        number = -call.status if call.status < 0 else call.status - 128
        return f"dies of {signal.strsignal(number) if 0 < number < signal.NSIG else 'an error'}"
    site = "crashes in " + ", from ".join(frames)
    if symbolise and site not in _symbolised:
        again = symbolise()
        named = _own_frames(again.stderr) if isinstance(again, Finished) else []
        _symbolised[site] = "crashes in " + ", from ".join(named or frames)
    return _symbolised.get(site, site)


def _own_frames(output: str) -> list[str]:
    """The frames just below the signal handler's, by name where they have one."""
    frames = list(_FRAME.finditer(output))
    handlers = [at for at, frame in enumerate(frames[:10]) if _HANDLER_FRAME.search(frame[0])]
    return [_frame_name(frame) for frame in frames[max(handlers, default=-1) + 1 :][:_FRAMES_KEPT]]


def _frame_name(frame: re.Match[str]) -> str:
    module, address, rest = frame.groups()
    if unnamed := re.fullmatch(r"\((?:.*/)?(.*)\+0x[0-9a-f]+\)", rest):
        module, rest = unnamed[1], ""
    if not rest:
        # Address randomisation leaves the offset within a page alone.
        return f"{(module or '').partition('.so')[0]}+0x{address[-3:]}"
    function = normalise(rest.replace("(anonymous namespace)::", "")).partition("(")[0]
    return function.split()[-1] if function.strip() else "?"
