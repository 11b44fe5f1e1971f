"""Sums up lit's results. A test that was skipped has failed."""

import json
import sys
from pathlib import Path


def main() -> int:
    tests = json.loads(Path(sys.argv[1]).read_text())["tests"]
    ran = [test for test in tests if test["code"] != "EXCLUDED"]
    failed = [test for test in ran if test["code"] != "PASS"]
    for test in failed:
        print(f"{test['code']}: {test['name']}")
    print(f"{len(ran) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
