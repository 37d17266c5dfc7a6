"""Branch and bound for trained networks.

problem = Problem(graph, Domain((Box.of(lower, upper),)), violation=~at_least(0, {3: 1, 5: -1}))
argument = argue(problem)                                    # in a search
finding = judge_problem(context.require, problem, argument)  # in its judge, with the same Problem object
"""

from itertools import count
from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

from nesyformal.clock import check_time, cores
from nesyformal.engines.bounds.search import Search
from nesyformal.errors import Undecided
from nesyformal.obligations import Evidence
from nesyformal.tensor.problem import NoViolation, Problem

_TURN = 0.4  # seconds between looks at how many cores are free

# A judge asks again for what the search has just shown. Only the record is kept, as it does not hold the key.
_shown: WeakKeyDictionary[Problem, Any] = WeakKeyDictionary()


def argue(problem: Problem, wanted: int = 1, every_box: bool = False) -> dict[str, Any]:
    """Up to `wanted` distinct violations or, failing that, a proof, as an argument for `judge_problem`.

    With `every_box`, each box of the domain is decided on its own. Running out of time is not raised, but
    leaves boxes open.
    """
    search = Search(problem, wanted, every_box)
    stopped = None
    try:
        _run(search)
    except Undecided as error:
        stopped = str(error)
    proved, spared, tied = search.conclude()
    _shown[problem] = proved, spared, search.record
    return {
        "violations": [[box, [str(x) for x in point]] for box, point in search.violations.found],
        "proved": proved,
        "ties": [[box, list(lower), list(upper)] for box, lower, upper in spared],
        "open": stopped or tied,
    }


def _run(search: Search) -> None:
    started, turns = monotonic(), count()
    search.advance(_TURN)
    while not search.done:
        if (processes := cores()) > 1:
            from nesyformal.engines.bounds.sharing import share

            share(search, processes, max(2 * _TURN, (monotonic() - started) / 3), next(turns))
        else:
            search.advance(_TURN)


def holds(obligation: NoViolation) -> bool:
    if obligation.problem not in _shown:
        argument = argue(obligation.problem, every_box=True)
        if not argument["violations"] and not set(obligation.boxes) <= set(argument["proved"]):
            check_time("bounding the network")
            raise Undecided(argument["open"])
    proved, spared, _ = _shown[obligation.problem]
    needed = {region for region in spared if region[0] in obligation.boxes}
    return set(obligation.boxes) <= set(proved) and needed <= set(obligation.spared)


def certify(obligation: NoViolation) -> Evidence:
    _, _, record = _shown[obligation.problem]
    return Evidence(files={"npz": record.tree(obligation.boxes).to_bytes()})
