"""`python -m meeplezoo`, which is also how `torchrun` starts it."""

import sys

from meeplezoo.cli.main import main

sys.exit(main())
