"""Start Firstfault with its demo. Any arguments go to `firstfault serve`."""

import sys

from environment import become, install

install("requirements.txt")
become("-m", "firstfault", "serve", "--demo", *sys.argv[1:])
