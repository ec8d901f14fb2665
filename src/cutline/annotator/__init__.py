"""The browser annotator."""
