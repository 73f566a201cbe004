import sys

from pytest_orcha_golden.cli import main

sys.exit(main())
