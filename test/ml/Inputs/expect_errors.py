"""expect_errors.py TEST SCRATCH STILLC...

Each paragraph of TEST that ends with a line such as `   ^ message` is a program
that STILLC must refuse: with that message, at the place that the caret marks in
the line above, and with no output file.
"""

import re
import subprocess
import sys
from pathlib import Path

test, scratch, *stillc = sys.argv[1:]
Path(scratch).mkdir(exist_ok=True)
source, output = Path(scratch, "a b.ml"), Path(scratch, "out.ll")
checked = failed = 0
for paragraph in Path(test).read_text().split("\n\n"):
    *lines, last = paragraph.rstrip("\n").split("\n")
    if not (caret := re.fullmatch(r"( *)\^ (.*)", last)):
        continue
    source.write_text("\n".join(lines))
    output.unlink(missing_ok=True)
    command = [*stillc, "-S", "-emit-llvm", source, "-o", output]
    run = subprocess.run(command, capture_output=True, text=True)
    place = f"{source}:{len(lines)}:{len(caret[1]) + 1}"
    expected = f"{place}: error: {caret[2]}\n{lines[-1]}\n{caret[1]}^\n"
    checked += 1
    if (run.returncode, run.stderr, output.exists()) != (1, expected, False):
        failed += 1
        print(f"Expected:\n{expected}Got status {run.returncode}:\n{run.stderr}")
print(f"{checked} programs, {failed} failed")
sys.exit(failed > 0 or checked == 0)
