"""Overwrites the version in the first byte of each record, in assembly text."""

import re
import sys

RECORD = re.compile(r'(still_frames.*\n.*:\n\t\.asci[iz]\t")(\\[0-7]{3}|.)')
sys.stdout.write(RECORD.sub(rf"\1\\{int(sys.argv[1]):03o}", sys.stdin.read()))
