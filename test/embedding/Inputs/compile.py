"""compile.py LIBRARY INPUT OUTPUT [LEVEL]: makes an object through the C API.

With a level for code generation, it first asks for roots in registers.
"""

import ctypes
import sys
from ctypes import byref, c_void_p

path, source, output, *level = sys.argv[1:]
library = ctypes.CDLL(path)


def call(name, *arguments):
    function = getattr(library, name)
    function.restype = c_void_p
    return c_void_p(function(*arguments))


triple = call("LLVMGetDefaultTargetTriple")
native = "AArch64" if b"aarch64" in ctypes.string_at(triple) else "X86"
for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
    call(f"LLVMInitialize{native}{part}")
text, module, target = c_void_p(), c_void_p(), c_void_p()
call("LLVMCreateMemoryBufferWithContentsOfFile", source.encode(), byref(text), None)
call("LLVMParseIRInContext", call("LLVMContextCreate"), text, byref(module), None)
call("LLVMGetTargetFromTriple", triple, byref(target), None)
OPTIMISED, PIC, OBJECT = 2, 2, 1
if level:
    call("still_keep_roots_in_registers")
effort = int(level[0]) if level else OPTIMISED
machine = call("LLVMCreateTargetMachine", target, triple, b"", b"", effort, PIC, 0)
if error := call("still_compile_module", module, machine, 2):
    reason = ctypes.string_at(call("LLVMGetErrorMessage", error))
    sys.exit("refused: " + reason.decode())
call("LLVMTargetMachineEmitToFile", machine, module, output.encode(), OBJECT, None)
