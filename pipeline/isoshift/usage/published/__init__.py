"""The protocol of Zhang et al. (2022): its split, tuning, statistic and null."""
