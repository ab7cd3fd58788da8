"""The change in score and in latency that transformer embeddings give, by paired bootstrap.

    python benchmarks/models.py CATALOG SHOPPERS...

SHOPPERS is popular, uniform or a card file. Only a file's second half is played, because benchmarks/models_fit.py
fits on the first.
"""

import argparse
from statistics import median

import msgspec

from floorwalker.evaluation import metrics
from floorwalker.evaluation.experiment import EvaluationCatalog, Experiment
from floorwalker.evaluation.simulators import SAMPLED_SOURCES, sample_users


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("catalog")
    parser.add_argument("sources", metavar="SHOPPERS", nargs="+")
    options = parser.parse_args()

    default = Experiment(EvaluationCatalog(options.catalog))
    for source in options.sources:
        users = sample_users(source, default.catalog.products)
        users = users if source in SAMPLED_SOURCES else users[len(users) // 2 :]
        runs = [experiment.run_episodes(users) for experiment in (default, default.with_settings({"semantic": "on"}))]
        result = {
            "shoppers": source,
            "count": len(users),
            "default_and_semantic": [round(float(metrics.get_values(run, "score").mean()), 4) for run in runs],
            "change": metrics.compare_runs(*runs)["score"],
            "median_ms": [median(turn.latency_ms for episode in run for turn in episode.turns) for run in runs],
        }
        print(msgspec.json.encode(result).decode(), flush=True)


if __name__ == "__main__":
    main()
