import sys

from floorwalker.cli import main

sys.exit(main())
