"""Arrays inside lists, tuples and dicts, such as a network's layers or an optimiser's memory."""

from collections.abc import Callable
from typing import Any

Tree = Any  # a list, tuple or dict of trees; None holds nothing; anything else is a leaf


def mapped(function: Callable, tree: Tree, *others: Tree) -> Tree:
    """A tree of the same build, with the function applied to the leaves of these trees."""
    if tree is None:
        return None
    if isinstance(tree, dict):
        return {key: mapped(function, tree[key], *(other[key] for other in others)) for key in tree}
    if not isinstance(tree, list | tuple):
        return function(tree, *others)

    parts = [mapped(function, *branches) for branches in zip(tree, *others, strict=True)]
    is_named_tuple = hasattr(tree, "_fields")
    return type(tree)(*parts) if is_named_tuple else type(tree)(parts)


def leaves(tree: Tree) -> list:
    found: list = []
    mapped(found.append, tree)
    return found
