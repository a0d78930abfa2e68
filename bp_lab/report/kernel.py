"""What runs inside a build's kernel, before and after each notebook."""

import logging
import os
import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib_inline.backend_inline import set_matplotlib_formats

from bp_lab.project import core, folder
from bp_lab.report import usage
from bp_lab.show import theme

FILTERS, PRINTING = list(warnings.filters), np.get_printoptions()
STREAMS = sys.stdout, sys.stderr
sys.addaudithook(usage.note)


def reset() -> None:
    """Undo what one notebook could leave for the next. A new kernel would cost seconds."""
    root, shell = folder.current(), get_ipython()
    os.chdir(folder.notebooks(root))
    for name in usage.own_modules(root):
        del sys.modules[name]
    usage.OPENED.clear()
    sys.stdout, sys.stderr = STREAMS
    core.refresh(always=True)
    with warnings.catch_warnings(action="ignore"):
        pd.reset_option("^display")
    np.set_printoptions(**PRINTING)
    warnings.resetwarnings()
    warnings.filters.extend(FILTERS)  # type: ignore[attr-defined]
    logging.root.handlers.clear()
    plt.close("all")
    plt.rcdefaults()
    shell.run_line_magic("matplotlib", "inline")
    set_matplotlib_formats("png", "svg")
    plt.rcParams["svg.hashsalt"] = "bp-lab"
    theme.fall_back_to_chinese()
    theme.estimators_as_text()
    shell.reset()


def tell_files() -> None:
    """As one message. Printed text can arrive in pieces, or be redirected."""
    display({"application/json": usage.seen(Path(folder.current()))}, raw=True)
