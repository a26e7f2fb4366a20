"""What the user is shown of one constructed feature."""

from dataclasses import dataclass, field
from typing import Any

from gp_features._formulas.expression import Expression


@dataclass(frozen=True)
class Formula:
    """One constructed feature, in the user's column names and units.

    Attributes
    ----------
    text : str
        The formula, with weights rounded to four digits; also what ``str()`` gives. A name that is
        not an identifier stands in backticks. ``fill(x, 3)`` is x, or 3 where x is missing;
        ``missing(x)`` and ``(x == 'red')`` are 1 or 0; ``seconds(x)`` counts from 1970;
        ``nonzero(x)`` is x, or 1e-6 where x is nearer to zero than that.
    label : object
        The class that it was evolved for. None for a numeric target, or for all classes at once.
    importance : float
        Its fitness in the last generation, unless a model has put its own importance here.
    population : int
        The position of its class, or of its numeric output.
    expression : object
        The exact tree, from which `to_sympy` is built.
    """

    text: str
    label: Any
    importance: float
    population: int
    expression: Expression = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def to_sympy(self) -> Any:
        """Give the exact formula as a SymPy expression, with a symbol for each column's name.

        Through ``sympy.lambdify`` it gives the column that ``transform`` gives, up to rounding.
        Pass numbers with NaN where they are missing, categories as their text, and dates as seconds
        since 1970. Only the clipping of values beyond 1e30 is left out.

        Returns
        -------
        sympy.Expr
        """
        try:
            from gp_features._formulas.symbolic import to_sympy
        except ModuleNotFoundError as error:
            raise ImportError("to_sympy() needs SymPy: pip install sympy") from error
        return to_sympy(self.expression)
