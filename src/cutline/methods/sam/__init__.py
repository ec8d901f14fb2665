"""The cut with SAM 2 as further evidence. PyTorch is imported only when it is used."""
