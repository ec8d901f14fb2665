"""The stages that fit the default cut, and the examples that they are fitted on."""
