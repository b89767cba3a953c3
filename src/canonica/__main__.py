import sys

from canonica.cli import main

sys.exit(main())
