"""The solver beside Ipopt, on one model file, at the losses of the four N-policies.

    python scripts/hmm_vs_ipopt.py MODEL.json [--nodes 4] [--ipopt-starts 3]

Ipopt gets the quadratic program of Tan and Qiu's Figure 5 with exact derivatives, from random
controllers and their true values. Only its solve is timed. Our time is that of the whole command,
over its starts. Both are CPU time, and both results are evaluated here from the controller alone.
Exits with 1 if any ratio is under --least-ratio.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import casadi
import numpy as np
from threadpoolctl import threadpool_limits

from hmm_common import DPM, dpm, require_ratio, timed
from hmm_models import Tables


class Program:
    """Its variables are x[node, action, observation, next node], then both costs' values."""

    def __init__(self, model: Tables, nodes: int, seconds: float) -> None:
        self.model = model
        states, observations = model.sees.shape
        self.shape = (nodes, len(model.moves), observations, nodes)
        x = [[casadi.SX.sym("x", observations, nodes) for _ in model.moves] for _ in range(nodes)]
        values = [casadi.SX.sym("value", states, nodes) for _ in model.costs]
        moves = [casadi.sparsify(casadi.DM(matrix)) for matrix in model.moves]
        sees = casadi.sparsify(casadi.DM(model.sees))

        zeros = []
        for node, by_action in enumerate(x):
            odds = [casadi.sum2(joint) for joint in by_action]
            # Equations 4 and 5, without the rows that follow from the others.
            zeros += [
                sum(odd[0] for odd in odds) - 1,
                *(odd[1:] - odd[0] for odd in odds),
            ]
            for cost, value in zip(model.costs, values, strict=True):
                expected = sum(
                    odds[action][0] * casadi.DM(cost[:, action])
                    + model.discount * moves[action] @ casadi.sum2((sees @ joint) * value)
                    for action, joint in enumerate(by_action)
                )
                zeros.append(value[:, node] - expected)
        power, loss = (casadi.dot(casadi.DM(model.start), value[:, 0]) for value in values)
        flat = [casadi.vec(joint.T) for by_action in x for joint in by_action]
        problem = {
            "x": casadi.vertcat(*flat, *map(casadi.vec, values)),
            "f": power,
            "g": casadi.vertcat(*zeros, loss),
        }
        settings: Any = {"print_level": 0, "sb": "yes", "max_cpu_time": seconds}
        self.solver = casadi.nlpsol(
            "qclp", "ipopt", problem, {"print_time": False, "ipopt": settings}
        )

    def solve(self, limit: float, seed: int) -> tuple[float, float]:
        """The power that one start reaches, infinite if it misses the limit; and its CPU seconds."""
        random = np.random.default_rng(seed)
        action = random.dirichlet(np.ones(self.shape[1]), self.shape[0])
        onward = random.dirichlet(np.ones(self.shape[3]), self.shape[:3])
        x = (action[:, :, None, None] * onward).ravel()
        start = np.concatenate([x, np.ravel(self.model.values(action, onward))])
        zeros = np.zeros(self.solver.size1_in("lbg") - 1)
        least = np.where(np.arange(len(start)) < len(x), 0, -np.inf)
        with threadpool_limits(1):
            began = time.thread_time()
            found = self.solver(x0=start, lbx=least, lbg=[*zeros, -np.inf], ubg=[*zeros, limit])
            seconds = time.thread_time() - began
        joint = np.array(found["x"])[: len(x)].reshape(self.shape).clip(1e-300)
        odds = joint[:, :, 0].sum(axis=2)
        controller: dict[str, Any] = {
            "start_node": 0,
            "action": odds / odds.sum(axis=1, keepdims=True),
            "next": joint / joint.sum(axis=3, keepdims=True),
        }
        power, loss = self.model.evaluate(controller)
        return power if loss <= limit * (1 + 1e-4) else np.inf, seconds


def rows(options: argparse.Namespace) -> Iterator[tuple[list[str], float]]:
    """Each row, and how many times faster we are: infinitely, if Ipopt is not run."""
    model = Tables.read(options.model)
    program = Program(model, options.nodes, options.seconds) if options.ipopt_starts else None
    for n in options.n:
        limit = dpm("solve", options.model, "--n-policy", n)["loss"]
        flags = ["--nodes", options.nodes, "--loss-limit", limit, "--json"]
        ours, seconds = timed([DPM, "solve", options.model, *flags])
        power, loss = model.evaluate(ours)
        np.testing.assert_allclose([ours["power"], ours["loss"]], [power, loss], rtol=1e-9)
        if loss > limit:
            raise SystemExit(f"the controller loses {loss}, over the limit of {limit}")
        per_start = seconds / ours["starts"]
        row = [
            str(n),
            f"{ours['bound']:.3f}",
            f"{power:.3f}",
            f"{1e3 * per_start:.2f} ms",
        ]
        ratio = np.inf
        if program:
            runs = np.array([program.solve(limit, seed) for seed in range(options.ipopt_starts)])
            best, fastest = runs.min(axis=0)
            ratio = fastest / per_start
            row += [f"{best:.3f}", f"{fastest:.2f} s", f"{ratio:.0f}"]
        yield row, ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--nodes", type=int, default=4)
    parser.add_argument("--n", type=int, nargs="+", default=[1, 2, 3, 4])
    parser.add_argument("--ipopt-starts", type=int, default=3, help="0 only checks our results")
    parser.add_argument("--seconds", type=float, default=60, help="cuts off one start of Ipopt")
    parser.add_argument("--least-ratio", type=float, default=2000)
    options = parser.parse_args()
    print("| N | bound | our power | per start | Ipopt's best | its fastest start | times faster |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for row, ratio in rows(options):
        print(f"| {' | '.join(row)} |", flush=True)
        ratios.append(ratio)
    require_ratio(min(ratios), options.least_ratio, "Ipopt")


if __name__ == "__main__":
    main()
