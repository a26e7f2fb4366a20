"""The user's `PrimitiveSet` as our operators, and our operators as a `PrimitiveSet`."""

import keyword
import operator
import sys
from collections.abc import Sequence
from typing import Any

from cascade_core import Column, TableEncoder
from gp_features._programs import cells, nodes
from gp_features._programs.operators import BUILT_IN, Primitive

# Functions that the interpreter has too. They run compiled, and sums of them get fitted weights.
_COMPILED = [(primitive.function, primitive.node) for primitive in BUILT_IN] + [
    (operator.add, nodes.ADD),
    (operator.sub, nodes.SUB),
    (operator.mul, nodes.MUL),
    (operator.neg, nodes.NEG),
]
_CONTEXT = {each.name: each.function for each in BUILT_IN} | {
    function.__name__: function for function in (cells.fill, cells.missing, cells.one_of)
}


def is_deap(value: Any, module: str, name: str) -> bool:
    """Tell whether a value is of a DEAP class. If DEAP has not been imported, it cannot be."""
    return isinstance(value, getattr(sys.modules.get(f"deap.{module}"), name, ()))


def is_primitive_set(value: Any) -> bool:
    """Tell whether `operators` is DEAP's rather than a list of names."""
    return is_deap(value, "gp", "PrimitiveSetTyped")


def read_primitives(operators: Any) -> tuple[Primitive, ...]:
    """Give the functions of a primitive set their nodes. A list of names has none."""
    if not is_primitive_set(operators):
        return ()
    own = list(
        {each.name: each for kind in operators.primitives.values() for each in kind}.values()
    )
    if not 0 < len(own) <= nodes.MAX_PRIMITIVES:
        raise ValueError(f"operators needs 1 to {nodes.MAX_PRIMITIVES} primitives; got {len(own)}.")
    if len({kind for each in own for kind in (each.ret, *each.args)}) > 1:
        raise ValueError("The primitives of operators must all take and give one type: columns.")
    primitives: list[Primitive] = []
    for index, each in enumerate(own):
        if not 0 < each.arity <= nodes.MAX_ARITY or each.name not in operators.context:
            raise ValueError(
                f"The primitive {each.name!r} of operators must be a function of 1 to "
                f"{nodes.MAX_ARITY} columns."
            )
        function, taken = operators.context[each.name], {known.node for known in primitives}
        compiled = (
            node
            for ours, node in _COMPILED
            if ours is function and nodes.arity(node) == each.arity and node not in taken
        )
        node = next(compiled, nodes.primitive_node(index, each.arity))
        primitives.append(Primitive(node, each.name, function))
    return tuple(primitives)


def argument_names(operators: Any, columns: Sequence[Column]) -> tuple[str, ...]:
    """Name each matrix column as a tree does: by the argument at its place in the user's table."""
    users = operators.arguments if is_primitive_set(operators) else []
    is_by_name = {column.name for column in columns} <= set(users)
    if not is_by_name and len(users) > max(column.position for column in columns):
        return tuple(users[column.position] for column in columns)
    return tuple(column.name if is_by_name else argument_name(column) for column in columns)


def argument_name(column: Column) -> str:
    """Give a column's own name if `deap.gp.compile` can use it, and else DEAP's default."""
    name = column.name
    is_free = name not in _CONTEXT and not keyword.iskeyword(name) and not name.startswith("ARG")
    return name if name.isidentifier() and is_free else f"ARG{column.position}"


def primitive_set(operators: Any, encoder: TableEncoder) -> Any:
    """Make a set with an argument for each of the user's columns, which compiles our trees."""
    from deap import gp

    result = gp.PrimitiveSet("formula", encoder.n_features_in_)
    names = zip(encoder.columns_, argument_names(operators, encoder.columns_), strict=True)
    result.renameArguments(**{f"ARG{column.position}": name for column, name in names})
    own = read_primitives(operators) or [each for each in BUILT_IN if each.name in operators]
    for primitive in own:
        result.addPrimitive(primitive.function, nodes.arity(primitive.node), primitive.name)
    result.context = _CONTEXT | result.context
    return result
