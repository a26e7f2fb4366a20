"""Save a fitted model as one file of data, and load it without running code from the file."""

from df_models.model_file.files import load, save
from df_models.model_file.limits import ModelFileError

__all__ = ["ModelFileError", "load", "save"]
