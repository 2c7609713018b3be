"""A built wheel in a new environment. It needs the package index, so it runs in CI only."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, SAMPLES

ENVIRONMENT = dict(os.environ)  # pip's settings may live in the real home folder


@pytest.mark.skipif(not os.environ.get("CI"), reason="needs the package index; set CI=true")
def test_the_wheel_works_elsewhere_and_names_a_missing_extra(tmp_path):
    def call(*command):
        return subprocess.run(command, capture_output=True, text=True)

    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    pip = [tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", ROOT]
    subprocess.run(pip, check=True, env=ENVIRONMENT)
    shutil.copytree(SAMPLES, "samples")
    command = tmp_path / "env/bin/spamsvm"
    assert call(command, "classify", "samples/email.txt").stdout.startswith("spam\t")
    assert call(command, "featurize", "samples/ham", "-o", "ham.npz").returncode == 0
    for extra, arguments in {
        "plot": ("plot", "samples/moons.csv", "-o", "moons.png"),
        "cluster": ("classify", "samples/ham", "--scheduler", "127.0.0.1:1"),
    }.items():
        assert f'pip install ".[{extra}]"' in call(command, *arguments).stderr
