"""The method `colour`: the polynomial Mahalanobis distance."""
