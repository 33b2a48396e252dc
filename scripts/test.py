"""Run the tests. Any arguments go to pytest."""

import os
import sys

from environment import ROOT, become, install

install("requirements.txt", "requirements-dev.txt")
os.chdir(ROOT)
become("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *sys.argv[1:])
