#!/bin/bash
# A whole run on one node; isoshift uses the cores and memory that the job is granted.
# If the time runs out, submit it again: finished work is skipped.
#SBATCH --job-name=isoshift
#SBATCH --cpus-per-task=32
#SBATCH --mem=72G
#SBATCH --time=04:00:00
exec isoshift run --samples samples.tsv --annotation genes.gtf --out results
