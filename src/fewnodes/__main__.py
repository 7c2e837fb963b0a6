import sys
from pathlib import Path

if sys.path[0] == str(Path.cwd()):  # `python -m` put it there, and it may hold a pandas.py
    del sys.path[0]

from fewnodes.cli import main

sys.exit(main())
