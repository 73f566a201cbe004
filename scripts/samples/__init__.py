"""Makes the sample suite's PDFs from documents.yaml. Run `python -m scripts.samples`."""
