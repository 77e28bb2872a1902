"""`bin/retro` and `bin/test` build their environment. The checkout here is tiny, and its index is a folder."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Starts /bin/sh.")

ROOT = Path(__file__).parents[1]
MAIN = """
import json, os, sys
def main():
    import first
    print(json.dumps({"cwd": os.getcwd(), "arguments": sys.argv[1:], "prefix": sys.prefix}))
    sys.exit(3 if "fail" in sys.argv else 0)
"""
# Stands in for uv: the real one may be missing, and pip takes seconds for each environment.
UV = """
import os, sys, time, venv, zipfile
open(os.environ["UV_LOG"], "a").write(sys.argv[1] + "\\n")
if sys.argv[1] == "venv":
    venv.create(sys.argv[-1], symlinks=True)
    time.sleep(float(os.environ.get("UV_DELAY", 0)))
else:
    python, *names = sys.argv[sys.argv.index("--python") + 1 :]
    packages = os.path.join(python[: -len("bin/python")], "lib/python%d.%d/site-packages" % sys.version_info[:2])
    for name in names:
        wheel = os.path.join(os.environ["PIP_FIND_LINKS"], name + "-1-py3-none-any.whl")
        zipfile.ZipFile(wheel).extractall(packages) if os.path.exists(wheel) else sys.exit("No package " + name)
"""


def make_wheel(folder, name, code=""):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")


class Checkout:
    def __init__(self, folder):
        self.root, self.programs, self.log = folder / "my retro", folder / "programs", folder / "uv.log"
        package, wheels = self.root / "src/agent_retro", folder / "wheels"
        for part in ("bin", "src/agent_retro/base"):
            shutil.copytree(ROOT / part, self.root / part)
        for made in (package / "cli", wheels, self.programs):
            made.mkdir()
        (package / "__init__.py").touch()
        (package / "cli/main.py").write_text(MAIN)
        self.require("first")
        make_wheel(wheels, "first")
        make_wheel(wheels, "second")
        make_wheel(wheels, "pytest", "import os, sys, first, second, agent_retro; print(os.getcwd(), sys.argv[1:])")
        for name in ("dirname", "readlink", "mkdir", "mv"):
            (self.programs / name).symlink_to(shutil.which(name))
        (self.programs / "python3").symlink_to(sys._base_executable)
        (self.programs / "uv").write_text(f"#!{sys._base_executable}\n{UV}")
        (self.programs / "uv").chmod(0o755)
        self.environment = {name: os.environ[name] for name in ("HOME", "RETRO_HOME")}
        self.environment |= {"PATH": self.programs, "UV_LOG": self.log, "PIP_FIND_LINKS": wheels, "PIP_NO_INDEX": "1"}

    def require(self, *names, version="1"):
        (self.root / "pyproject.toml").write_text(
            f'[project]\nname = "tiny"\nversion = "{version}"\ndependencies = {json.dumps(names)}\n'
            '[project.optional-dependencies]\nmore = ["second"]\ndev = ["tiny[more]", "pytest"]\n'
        )

    def run(self, *arguments, program=None, **environment):
        command = [program or self.root / "bin/retro", *arguments]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True, timeout=300)

    @property
    def builds(self):
        return self.log.read_text().split().count("venv")


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path.resolve())


def test_the_first_run_builds_and_keeps_the_caller_s_folder_arguments_and_exit_code(checkout, home):
    (home / "first.py").write_text("raise SystemExit('The working folder is on the path')")

    first, second = checkout.run("a b", "*"), checkout.run("fail")

    assert "This happens once" in first.stderr
    assert (json.loads(first.stdout)["cwd"], json.loads(first.stdout)["arguments"]) == (str(home), ["a b", "*"])
    assert (second.returncode, second.stderr, checkout.builds) == (3, "", 1)


def test_without_uv_it_uses_venv_and_pip(checkout):
    pytest.importorskip("ensurepip")
    (checkout.programs / "uv").unlink()

    done = checkout.run()

    assert done.returncode == 0, done.stderr
    assert Path(json.loads(done.stdout)["prefix"], "bin/pip").exists()


def test_several_at_once_build_one_environment(checkout):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: checkout.run(UV_DELAY="0.5"), range(3)))

    assert ([run.returncode for run in runs], checkout.builds) == ([0, 0, 0], 1)


def test_it_builds_again_only_when_the_dependencies_change(checkout):
    checkout.run()
    checkout.require("first", version="2")
    assert (checkout.run().returncode, checkout.builds) == (0, 1)

    checkout.require("first", "second")
    assert list(Path(json.loads(checkout.run().stdout)["prefix"]).rglob("second.py"))


def test_a_failed_install_says_why_and_is_tried_again(checkout):
    failed = checkout.run(PIP_FIND_LINKS="nowhere")

    assert failed.returncode == 1
    assert "No package first" in failed.stderr and "check the network" in failed.stderr
    assert checkout.run().returncode == 0


def test_it_runs_through_a_link_and_after_the_checkout_has_moved(checkout, home):
    checkout.run()
    moved = checkout.root.rename(home / "moved")
    (home / "link").symlink_to(moved.relative_to(home) / "bin/retro")

    assert (checkout.run(program=home / "link").returncode, checkout.builds) == (0, 1)


def test_where_the_checkout_cannot_hold_the_environment_the_data_folder_does(checkout, home):
    (checkout.root / ".environments").touch()

    assert Path(json.loads(checkout.run().stdout)["prefix"]).is_relative_to(home / "retro")
    assert (checkout.run().returncode, checkout.builds) == (0, 1)


def test_a_read_only_checkout_with_an_accent_in_its_path_runs_in_any_locale(checkout, home):
    (checkout.root / ".environments").touch()
    moved = checkout.root.rename(home / "José")

    done = checkout.run(program=moved / "bin/retro", LC_ALL="C")

    assert done.returncode == 0, done.stderr


def test_with_no_python_it_says_what_it_needs(checkout):
    (checkout.programs / "python3").unlink()

    done = checkout.run()

    assert done.returncode == 1 and "needs Python 3.11 or later" in done.stderr


def test_a_python_that_is_too_old_is_named(checkout):
    (checkout.programs / "python3").unlink()
    aged = (
        "import runpy, sys; sys.version_info = (3, 10, 4); del sys.argv[0]; runpy.run_path(sys.argv[0], {}, '__main__')"
    )

    done = checkout.run("-c", aged, checkout.root / "bin/launcher/launch.py", "run", program=sys.executable)

    assert done.returncode == 1 and "needs Python 3.11 or later" in done.stderr and "is 3.10.4" in done.stderr


def test_bin_test_runs_pytest_in_the_checkout_with_the_development_extras(checkout):
    done = checkout.run("-k", "cart", program=checkout.root / "bin/test")

    assert done.stdout == f"{checkout.root} ['-k', 'cart']\n", done.stderr
