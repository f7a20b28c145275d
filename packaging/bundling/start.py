"""The script that a bundle runs."""

import multiprocessing

from codeagent_eval.cli import main
from codeagent_eval.core import frozen

if __name__ == "__main__":
    frozen.settle()
    multiprocessing.freeze_support()  # a child process is this same program, and does not come back from here
    main()
