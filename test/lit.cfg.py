"""Configures each of the suites in build/check/lit; see docs/testing.md."""

import os
import shlex
import site

site.addsitedir(f"{config.source_dir}/test/support")
import formats  # noqa: E402

source, build = config.source_dir, config.build_dir
config.name = config.suite
config.test_exec_root = f"{build}/lit/{config.suite}"
config.environment["PATH"] = os.pathsep.join(
    [f"{build}/bin", config.llvm_dir, os.environ["PATH"]]
)
config.environment["HOME"] = os.path.expanduser("~")
config.environment["TSAN_OPTIONS"] = "halt_on_error=1:atexit_sleep_ms=0"

if config.suite == "unit":
    config.test_source_root = f"{build}/unit"
    config.test_format = formats.UnitTests()
else:
    config.test_source_root = f"{source}/test"
    config.test_format = formats.PlatformTests(config.suite)
    config.suffixes = [".c", ".cpp", ".ll", ".ml", ".s", ".test"]
    config.excludes = ["Inputs", "support", "unit"]
    config.available_features.add(config.suite)

    qemu = f"{source}/test/support/qemu.sh"
    # Debian's Wine finds its server through TMPDIR, which lit sets anew.
    wine = f"env TMPDIR={shlex.quote(f'{build}/wine')} wine"
    target, emulator = {
        "native": ("", ""),
        "aarch64": ("--target=aarch64-linux-gnu", shlex.quote(qemu)),
        "windows": ("--target=x86_64-w64-windows-gnu", wine),
    }[config.suite]
    config.environment.update(
        QEMU_LD_PREFIX="/usr/aarch64-linux-gnu",
        WINEPREFIX=f"{build}/wine",
        WINEDEBUG="-all",
    )

    plugin = shlex.quote(f"{build}/lib/Stillpoint.so")
    include = shlex.quote(f"{source}/include")
    ocaml = os.environ.get("STILLPOINT_OCAML_PREFIX", f"{source}/.cache/ocaml")
    native_libraries = "-lstdc++ -lm -pthread"
    run = f"timeout -s KILL 120 {emulator}"

    def library(name):
        return shlex.quote(f"{build}/lib/lib{name}.a")

    substitutions = {
        "plugin": plugin,
        "opt": f"opt -verify-each -load-pass-plugin {plugin}",
        "llc": f"llc -load-pass-plugin {plugin}",
        "clang": f"clang {target} -I{include} -fpass-plugin={plugin}"
        f" -Xclang -load -Xclang {plugin} -Wno-override-module",
        "stillc": f"stillc {target}",
        "sanitize": f"{config.sanitizers} --runtime={library('stillpoint_sanitized')}",
        "runtime": f"{library('stillpoint')} {native_libraries}",
        "runtime-sanitized": f"{config.sanitizers}"
        f" {library('stillpoint_sanitized')} {native_libraries}",
        "run": run,
        "stress": f"env STILL_OPTIONS=stress=1:verify=1 {run}",
        "ocamlopt": f"micromamba run -p {shlex.quote(ocaml)} ocamlopt",
        "include": include,
        "root": shlex.quote(source),
        "build": shlex.quote(build),
        "cmake": shlex.quote(config.cmake),
        "python": "python3",
    }
    config.substitutions += [
        (rf"%{name}(?![\w-])", text) for name, text in substitutions.items()
    ]
