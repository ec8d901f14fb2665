"""The browser annotator: a local server, its page, and the work that it saves."""
