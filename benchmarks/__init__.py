"""Speed and verdict quality, each figure beside its peer in the same run."""
