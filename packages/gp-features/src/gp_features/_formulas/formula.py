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
        The formula in Python's notation; also what ``str()`` gives. A name that is not an
        identifier stands in backticks. ``fill(x, 3)`` is x, or 3 where x is missing; ``missing(x)``
        and ``(x == 'red')`` are 1 or 0; ``days(x)`` and ``seconds(x)`` count from 1970, and
        ``days(x - y)`` from y; ``nonzero(x)`` is x, or 1e-6 where x is nearer to zero than that.
        After the published search, weights are rounded to four digits.
    label : object
        The class that it was evolved for. None for a numeric target, or for all classes at once.
    importance : float
        Its share of one tree's decrease in impurity; after climbing, times the share of the target
        that its population's best explains. A model may put its own importance here.
    population : int
        The position of its class, or of its numeric output.
    expression : object
        The exact tree, from which `to_sympy` and `to_deap` are built.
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

    def to_deap(self) -> Any:
        """Give the formula as a DEAP tree.

        ``deap.gp.compile(tree, model.primitive_set_)`` is a function of the table's columns, which
        it takes as `to_sympy` does. Where `operators` was a ``PrimitiveSet``, the tree has that
        set's names.

        Returns
        -------
        deap.gp.PrimitiveTree
        """
        from gp_features._formulas.deap_tree import to_deap

        return to_deap(self.expression)
