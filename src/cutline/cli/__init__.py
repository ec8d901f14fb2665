"""The command line. Modules here import the library inside commands, to keep help quick."""
