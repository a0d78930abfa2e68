"""lab.draw: the pictures that take more than a call of seaborn."""

from bp_lab.show.diagrams import network, neuron
from bp_lab.show.plots import confusion, dots, pairs, regions, samples

__all__ = ["confusion", "dots", "network", "neuron", "pairs", "regions", "samples"]
