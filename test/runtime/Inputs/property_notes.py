"""Fails on an object without branch protection; lists those without a shadow stack."""

import re
import subprocess
import sys
from pathlib import Path

directory, branch_protection, shadow_stack = sys.argv[1:]
for name in ("", "_ml", "_walker", "_conservative"):
    archive = Path(directory, f"libstillpoint{name}.a")
    if name == "_conservative" and not archive.exists():
        continue
    notes = subprocess.check_output(["llvm-readelf", "-n", archive], text=True)
    members = re.findall(r"^File: .*\((\w+)\..*\)\n((?:(?!File: ).*\n)*)", notes, re.M)
    assert members, f"{archive} is empty"
    for member, text in members:
        assert f"feature: {branch_protection}" in text, f"{archive}: {member}"
    without = sorted(member for member, text in members if shadow_stack not in text)
    print(f"{archive.name}: no shadow stack in", *without)
