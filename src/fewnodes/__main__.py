import sys

from fewnodes.cli import main

sys.exit(main())
