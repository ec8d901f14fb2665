"""Turn marks into masks, in the modes Cut and Regions."""
