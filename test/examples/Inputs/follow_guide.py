"""Writes the files of a Markdown page, and runs its shell commands."""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)

ran = 0
for name, language, text in BLOCK.findall(Path(sys.argv[1]).read_text()):
    if name:
        with open(name, "a") as file:
            file.write(text)
    for line in text.replace("\\\n", "").splitlines() if language == "sh" else []:
        run = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
        output = run.stdout + run.stderr
        if run.returncode != 0 or line.partition("# prints ")[2] not in output:
            sys.exit(f"{line}\n{output}")
        ran += 1
print(f"ran {ran} commands")
