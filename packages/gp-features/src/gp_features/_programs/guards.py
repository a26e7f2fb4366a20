"""Making a program spell out the guards that the training rows need, and no others.

Every operator is safe for any number: a root takes the absolute value, and a quotient steps aside
from zero. A plain formula says so only where that happens.
"""

from collections.abc import Callable

from cascade_core.toolkit import Floats
from gp_features._programs import nodes
from gp_features._programs.nodes import EPSILON, constant_value, is_constant_node
from gp_features._programs.trees import Tree, call


def spell_out_guards(tree: Tree, column: Callable[[Tree], Floats]) -> Tree:
    """Rewrite `tree`; `column` computes a subtree for all training rows."""
    node, arguments = tree.node, [spell_out_guards(each, column) for each in tree.arguments]
    if node in (nodes.QUOTIENT, nodes.RATIO):
        nearest = abs(column(arguments[1])).min()
        is_guarded = nearest <= (EPSILON if node == nodes.RATIO else 0)
        node = nodes.RATIO if is_guarded else nodes.QUOTIENT
    elif node == nodes.POWER and _is_even(arguments[1].node):
        pass
    elif node in (nodes.SQRT, nodes.POWER, nodes.LN, nodes.LOG, nodes.ABS):
        values = column(arguments[0])
        if node in (nodes.LN, nodes.LOG):
            is_guarded = abs(values).min() <= (EPSILON if node == nodes.LOG else 0)
            node = nodes.LOG if is_guarded else nodes.LN
        if node == nodes.ABS and values.min() >= 0:
            return arguments[0]
        if node not in (nodes.ABS, nodes.LOG) and values.min() < 0:
            arguments[0] = call(nodes.ABS, arguments[0])
    return Tree(node, tuple(arguments))


def _is_even(node: int) -> bool:
    return bool(is_constant_node(node) and constant_value(node) % 2 == 0)
