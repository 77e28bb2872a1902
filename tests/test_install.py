"""The package, installed from a wheel and from a git URL, runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]
# The tests' throwaway home would hide the settings that lead pip to its index.
PIP_ENVIRONMENT = dict(os.environ)
MAX_DATA_BYTES = 10_000_000


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *map(str, arguments)]
    done = subprocess.run(command, env=PIP_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_wheel_built_from_a_git_url_holds_its_data_and_runs(tmp_path, home):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        subprocess.run(["git", *arguments], cwd=source, check=True, capture_output=True)
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{source.as_uri()}")
    (wheel,) = tmp_path.glob("agent_retro-*.whl")
    pip("install", "--no-deps", "--no-compile", "--target", tmp_path / "site", wheel)
    shutil.rmtree(source / "src")

    # Without `site`, the checkout's own entry in this environment is not followed.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    for arguments in (["demo"], ["demo", "report", "--out", home / "report.html"]):
        command = [sys.executable, "-S", "-m", "agent_retro", *arguments]
        subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, check=True, capture_output=True)

    assert "<html" in (home / "report.html").read_text(encoding="utf-8")
    assert any((tmp_path / "site").glob("*/retro*"))
    with zipfile.ZipFile(wheel) as archive:
        assert (
            sum(member.file_size for member in archive.infolist() if not member.filename.endswith(".py"))
            <= MAX_DATA_BYTES
        )
