"""Running documents through a pipeline, and recording what came of it."""
