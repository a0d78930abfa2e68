"""The names that `lab` has. Each is imported on first use."""

from .data.coding import codes, predict
from .data.loading import load, toy
from .data.scaling import preprocessor
from .data.splitting import split, stream
from .data.table import Data
from .errors import LabError
from .experiments.estimator import BPClassifier, tune
from .experiments.linear import flat_accuracy, linear_answers
from .experiments.stats import compare, ratio
from .experiments.sweeping import study_of, sweep
from .findings.choice import choose
from .findings.rates import example_rates
from .project.config import Settings, settings
from .show import discuss, draw
from .show.by_hand import one_step
from .show.notebook import appendix, check, figure, hint, say, setup, source, table
from .show.playground import playground
from .show.theme import panels
