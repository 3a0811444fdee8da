import pandas as pd

from support import CASES, EXAMPLES, run_script, table_of

SBATCH = """#!/bin/bash
tasks=1
for word in "$@"; do
    case $word in --array=1-*) tasks=${word#*1-} ;; --wrap=*) script=${word#--wrap=} ;; esac
done
for task in $(seq "$tasks"); do SLURM_ARRAY_TASK_ID=$task sh -c "$script" || exit; done
echo 1
"""


def test_the_job_array_gives_the_single_runs_ranking(cli, tmp_path):
    """SLURM is stood in for by a script that runs each job in turn."""
    table, labels = CASES / "09_train.tsv", CASES / "09_train_labels.tsv"
    script = EXAMPLES / "slurm_shards.sh"
    run_script([script, table, labels, "my run", "2", "1000"], tmp_path, {"sbatch": SBATCH})
    merged = pd.read_csv(tmp_path / "my run/merged/genes.tsv", sep="\t")
    single = table_of(cli("select", table, "--labels", labels, "--draws", 1000))
    assert merged[["gene", "returns"]].equals(single[["gene", "returns"]])
