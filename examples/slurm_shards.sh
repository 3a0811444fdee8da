#!/bin/bash
# A long GPAS run as a SLURM job array, merged when every shard is done:
#
#     examples/slurm_shards.sh TABLE LABELS FOLDER [SHARDS] [DRAWS]
#
# If a shard meets its time limit, it saves its work: run this script again to resume.
set -euo pipefail
export TABLE=$1 LABELS=$2 FOLDER=$3 SHARDS=${4:-20} DRAWS=${5:-1000000000}
mkdir -p "$FOLDER"

# `exec` lets SLURM's SIGTERM reach genesift, which takes its threads from --cpus-per-task.
array=$(sbatch --parsable --array="1-$SHARDS" --cpus-per-task=16 --mem=4G --time=4:00:00 \
    --output="$FOLDER/shard-%a.log" --wrap='exec genesift select "$TABLE" --labels "$LABELS" \
        --draws "$DRAWS" --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" \
        -o "$FOLDER/shard-$SLURM_ARRAY_TASK_ID"')

sbatch --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes --cpus-per-task=4 --mem=4G \
    --time=1:00:00 --output="$FOLDER/merge.log" \
    --wrap='exec genesift merge "$FOLDER"/shard-*/ -o "$FOLDER/merged" --overwrite'
