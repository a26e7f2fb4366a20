"""The default search: evolution with local improvement, whose results must hold on other rows."""
