"""What a turn costs, beside two baselines in the same run. `python -m benchmarks.turns -h`"""
