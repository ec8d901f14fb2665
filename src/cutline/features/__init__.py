"""Numbers measured on pixels and regions: colours, histograms, gradients."""
