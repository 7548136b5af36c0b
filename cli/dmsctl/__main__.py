"""python -m dmsctl."""

from dmsctl.cli import main

main()
