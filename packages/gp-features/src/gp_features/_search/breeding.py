"""Random programs, tournaments, crossover and mutation."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, kernel, subkernel
from gp_features._programs.nodes import (
    END,
    FIRST_TERMINAL,
    MAX_ARITY,
    MINUS_ONE,
    N_RANDOM_CONSTANTS,
    Programs,
    arity,
    copy_nodes,
    subtree_end,
)
from gp_features._programs.trees import Tree

# One unsigned 64-bit word, which each draw advances in place.
Stream: TypeAlias = NDArray[np.uint64]

_NEW_TREE_DEPTH = 2
_NEW_TREE_SIZE = 1 + MAX_ARITY + MAX_ARITY**2
# As a tournament's size: there is none, and each parent has one child.
_IN_TURN = 0


class Rules(NamedTuple):
    """What programs are made of, how large they get and how they breed."""

    operators: Indices
    # The terminals of the i-th usable column run from `terminal_starts[i]` to the next start.
    terminal_starts: Indices
    max_depth: int
    max_size: int
    tournament_size: int
    crossover_rate: float
    mutation_rate: float
    constants: Indices = np.empty(0, np.int64)
    """The nodes of the user's own constants. With none, random trees draw theirs from -1 to 1."""

    def admits(self, tree: Tree) -> bool:
        """Tell whether a tree keeps to the caps."""
        return len(tree.nodes()) <= self.max_size and tree.depth() <= self.max_depth


class Breeder:
    """Makes one population's generations, from a random stream of its own."""

    def __init__(self, rules: Rules, seed: int) -> None:
        # A worker may get read-only arrays, for which the kernels would be compiled again.
        self._rules = rules._replace(
            operators=rules.operators.copy(),
            terminal_starts=rules.terminal_starts.copy(),
            constants=rules.constants.copy(),
        )
        self._stream = np.array([seed], dtype=np.uint64)
        self._depths = np.empty(rules.max_size + _NEW_TREE_SIZE, dtype=np.int64)
        self._scratch = np.empty((2, rules.max_size + _NEW_TREE_SIZE), dtype=np.int32)

    def first_generation(self, size: int) -> Programs:
        """Draw `size` programs: ramped half-and-half, of depth 1 to 2."""
        programs = np.full((size, self._rules.max_size), END, dtype=np.int32)
        _draw_programs(self._rules, self._stream, self._depths, self._scratch[0], programs)
        return programs

    def next_generation(self, parents: Programs, fitness: Floats, elite: Indices) -> Programs:
        """Carry the `elite` over, and fill up with children of tournament winners."""
        children = self.breed(parents, fitness, len(parents) - len(elite))
        return np.concatenate([parents[elite], children])

    def breed(self, parents: Programs, fitness: Floats, n_children: int) -> Programs:
        """Select, mate and mutate, in one pass."""
        return self._children(self._rules, parents, fitness, n_children)

    def select(self, parents: Programs, fitness: Floats, n_chosen: int) -> Programs:
        """Hold the tournaments alone."""
        rules = self._rules._replace(crossover_rate=0.0, mutation_rate=0.0)
        return self._children(rules, parents, fitness, n_chosen)

    def mate(self, parents: Programs) -> Programs:
        """Give some of the programs a subtree of another."""
        rules = self._rules._replace(tournament_size=_IN_TURN, mutation_rate=0.0)
        return self._children(rules, parents, np.zeros(len(parents)), len(parents))

    def mutate(self, parents: Programs) -> Programs:
        """Give some of the programs a new random subtree."""
        rules = self._rules._replace(tournament_size=_IN_TURN, crossover_rate=0.0)
        return self._children(rules, parents, np.zeros(len(parents)), len(parents))

    def _children(self, rules: Rules, parents: Programs, fitness: Floats, count: int) -> Programs:
        children = np.empty((count, parents.shape[1]), np.int32)
        _breed(rules, self._stream, self._depths, self._scratch, parents, fitness, children)
        return children


@kernel
def _draw_programs(
    rules: Rules, stream: Stream, depths: Indices, tree: Programs, programs: Programs
) -> None:
    """Write a new tree that keeps to the caps into each row of `programs`."""
    for row in range(len(programs)):
        _draw_tree(rules, stream, depths, 1, tree)
        while not keeps_to_caps(rules, depths, tree):
            _draw_tree(rules, stream, depths, 1, tree)
        copy_nodes(tree, 0, subtree_end(tree, 0), programs[row], 0)


@kernel
def _breed(
    rules: Rules,
    stream: Stream,
    depths: Indices,
    scratch: Programs,
    parents: Programs,
    fitness: Floats,
    children: Programs,
) -> None:
    """Write a tournament's winner into each row of `children`, and maybe cross and mutate it."""
    new_tree, draft = scratch[0], scratch[1]
    for row in range(len(children)):
        child = children[row]
        parent = row if rules.tournament_size == _IN_TURN else _tournament(rules, stream, fitness)
        copy_nodes(parents[parent], 0, len(child), child, 0)
        if _uniform(stream) < rules.crossover_rate:
            donor = parents[_tournament(rules, stream, fitness)]
            branch = donor[_point_below_root(stream, donor) :]
            _graft(rules, depths, draft, child, _point_below_root(stream, child), branch)
        if _uniform(stream) < rules.mutation_rate:
            _draw_tree(rules, stream, depths, 0, new_tree)
            _graft(rules, depths, draft, child, _below(stream, subtree_end(child, 0)), new_tree)


@subkernel
def _tournament(rules: Rules, stream: Stream, fitness: Floats) -> int:
    winner = _below(stream, len(fitness))
    for _ in range(rules.tournament_size - 1):
        rival = _below(stream, len(fitness))
        if fitness[rival] > fitness[winner]:
            winner = rival
    return winner


@subkernel
def _point_below_root(stream: Stream, program: Programs) -> int:
    size = subtree_end(program, 0)
    return 1 + _below(stream, size - 1) if size > 1 else 0


@subkernel
def _graft(
    rules: Rules, depths: Indices, draft: Programs, child: Programs, point: int, branch: Programs
) -> None:
    """Put the tree that starts `branch` in place of the subtree at `point`, if the caps allow."""
    size, cut_end = subtree_end(child, 0), subtree_end(child, point)
    branch_size = subtree_end(branch, 0)
    if size - (cut_end - point) + branch_size > rules.max_size:
        return
    end = copy_nodes(child, 0, point, draft, 0)
    end = copy_nodes(branch, 0, branch_size, draft, end)
    end = copy_nodes(child, cut_end, size, draft, end)
    if keeps_to_caps(rules, depths, draft):
        for position in range(len(child)):
            child[position] = draft[position] if position < end else END


@subkernel
def keeps_to_caps(rules: Rules, depths: Indices, program: Programs) -> bool:
    """Check size and depth; `depths` is a stack of the depths of the nodes still awaited."""
    depths[0] = 0
    size, awaited = 0, 1
    while awaited > 0:
        if size == rules.max_size or depths[awaited - 1] > rules.max_depth:
            return False
        awaited = _await_arguments(depths, awaited, program[size])
        size += 1
    return True


@subkernel
def _draw_tree(
    rules: Rules, stream: Stream, depths: Indices, min_depth: int, tree: Programs
) -> None:
    """Write a tree of random depth: half the time a full one, else one whose branches may stop."""
    depth = min_depth + _below(stream, _NEW_TREE_DEPTH - min_depth + 1)
    first_leaf_depth = depth if _uniform(stream) < 0.5 else min_depth
    depths[0] = 0
    size, awaited = 0, 1
    while awaited > 0:
        here = depths[awaited - 1]
        if here == depth or (here >= first_leaf_depth and _uniform(stream) < 0.5):
            tree[size] = _draw_leaf(rules.terminal_starts, rules.constants, stream)
        else:
            tree[size] = rules.operators[_below(stream, len(rules.operators))]
        awaited = _await_arguments(depths, awaited, tree[size])
        size += 1


@subkernel
def _draw_leaf(terminal_starts: Indices, constants: Indices, stream: Stream) -> int:
    """Draw a column before its terminal, so that many levels do not crowd other columns out."""
    n_columns = len(terminal_starts) - 1
    column = _below(stream, n_columns + 1)
    if column == n_columns and len(constants):
        return int(constants[_below(stream, len(constants))])
    if column == n_columns:
        return MINUS_ONE + _below(stream, N_RANDOM_CONSTANTS)
    first: int = terminal_starts[column]
    return FIRST_TERMINAL + first + _below(stream, terminal_starts[column + 1] - first)


@subkernel
def _await_arguments(depths: Indices, awaited: int, node: int) -> int:
    """Replace the top of the stack by the depths of `node`'s arguments; give the new height."""
    below = depths[awaited - 1] + 1
    for argument in range(arity(node)):
        depths[awaited - 1 + argument] = below
    return awaited - 1 + arity(node)


@subkernel
def _below(stream: Stream, bound: int) -> int:
    return int(_uniform(stream) * bound)


@subkernel
def _uniform(stream: Stream) -> float:
    """Draw from [0, 1) with SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
