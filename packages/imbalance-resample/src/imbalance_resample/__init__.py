"""Instance hardness, and one-vs-all copies of a data set undersampled by it."""

from imbalance_resample.hardness import instance_hardness, instance_types
from imbalance_resample.resampler import OVAHardnessResampler

__all__ = ["OVAHardnessResampler", "instance_hardness", "instance_types"]
