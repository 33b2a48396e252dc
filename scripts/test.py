"""Run the tests. Any arguments go to pytest."""

import os
import sys

from environment import ROOT, become, install

install("requirements.txt", "requirements-dev.txt")
os.chdir(ROOT)
sharing = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]
become("-m", "pytest", *sharing, *sys.argv[1:])
