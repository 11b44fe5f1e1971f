"""The ways lit finds and runs our tests."""

import os
import re
import subprocess
from pathlib import Path

import lit.formats
import lit.Test


class UnitTests(lit.formats.TestFormat):
    """Each GoogleTest case in its own process: a process has one heap."""

    def getTestsInDirectory(self, suite, path, lit_config, config):
        for program in sorted(Path(suite.source_root).glob("unit-*")):
            listing = subprocess.check_output(
                [program, "--gtest_list_tests"], text=True
            )
            for group, cases in re.findall(r"^(\S+\.).*\n((?:  .*\n)+)", listing, re.M):
                for case in re.findall(r"^  (\S+)", cases, re.M):
                    yield lit.Test.Test(suite, (program.name, group + case), config)

    def execute(self, test, lit_config):
        program, case = test.path_in_suite
        command = [
            os.path.join(test.suite.source_root, program),
            f"--gtest_filter={case}",
        ]
        run = subprocess.run(
            ["timeout", "-s", "KILL", "120", *command],
            env=test.config.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        output = " ".join(command) + "\n" + run.stdout
        if run.returncode != 0:
            return lit.Test.FAIL, output
        passed = "[  PASSED  ] 1 test" in output
        return lit.Test.PASS if passed else lit.Test.UNSUPPORTED, output


class PlatformTests(lit.formats.ShTest):
    """The shell tests whose PLATFORMS line names `platform`, or says `all`."""

    def __init__(self, platform):
        super().__init__(execute_external=True)
        self.platform = platform

    def getTestsInDirectory(self, *arguments):
        for test in super().getTestsInDirectory(*arguments):
            text = Path(test.getSourcePath()).read_text(errors="replace")
            line = re.search(r"\bPLATFORMS:(.*)", text)
            names = re.findall(r"\w+", line[1]) if line else ["native"]
            if "all" in names or self.platform in names:
                yield test
