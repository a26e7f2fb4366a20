"""`python -m df_models` is the `dforest` command."""

import sys

from df_models._cli import main

if __name__ == "__main__":
    sys.exit(main())
